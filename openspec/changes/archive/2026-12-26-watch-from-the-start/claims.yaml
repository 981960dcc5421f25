claims:
  - id: no-survivor
    says: A stopped cl leaves no process of a check, and neither does a check that ends
    check: unit
    tests: [test_a_stopped_cl_leaves_no_pass_and_no_process, test_a_grandchild_does_not_outlive_its_check]
    kind: kept
