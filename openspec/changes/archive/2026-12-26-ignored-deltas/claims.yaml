claims:
  - {id: ignored-delta, scenario: An ignored delta, check: unit, tests: [test_a_delta_that_git_ignores_blocks]}
  - id: first-answer
    says: The answer of `change new` is that of `status`, also where git ignores or converts the contract
    check: unit
    tests: [test_a_new_change_is_described_as_git_sees_it]
