claims:
  - id: lighten-the-hook
    scenario: A call in a sandbox
    check: unit
    tests: [test_a_warm_hook_loads_nothing_of_the_proof]
