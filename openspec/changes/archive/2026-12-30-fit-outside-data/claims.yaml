claims:
  - id: bent
    scenario: A bent result
    check: unit
    tests: [test_a_result_that_is_bent_to_its_examples_is_shown, test_figures_that_hide_behind_the_name_of_an_option_are_shown]
  - {id: stale-base, says: An outdated built file on the base blocks nothing, check: unit, tests: [test_a_base_whose_built_file_is_out_of_date_gives_weaker_evidence_and_no_block]}
  - {id: examples, says: An example may repeat a test, check: unit, tests: [test_an_example_may_repeat_a_test]}
  - {id: offer, says: Init offers the mutants check, check: unit, tests: [test_init_offers_mutants]}
