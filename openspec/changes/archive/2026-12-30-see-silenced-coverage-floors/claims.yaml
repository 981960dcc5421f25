claims:
  - id: see-silenced-coverage-floors
    scenario: The settings silence the floor
    check: unit
    tests: [test_known_failures_excuse_no_coverage_floor_that_the_settings_silence]
