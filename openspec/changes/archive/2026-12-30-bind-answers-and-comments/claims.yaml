claims:
  - {id: answer, scenario: An answer to a changed sandbox, check: unit, tests: [test_an_answer_is_refused_if_the_sandbox_has_changed_and_stays_as_a_draft]}
  - {id: removed, scenario: A line that the change removes, check: unit, tests: [test_a_comment_on_a_removed_line_stays_with_it_and_not_with_its_replacement]}
  - {id: idle, scenario: An edit that only looks like work, check: unit, tests: [test_an_idle_edit_is_no_answer, test_repeating_a_claim_is_no_answer]}
  - {id: unsent, scenario: An unsent comment, check: unit, tests: [test_sending_back_and_landing_warn_of_an_unsent_comment]}
  - {id: live, scenario: A proof from the page, check: unit, tests: [test_other_pages_keep_up_while_the_page_proves_a_change]}
  - {id: busy, scenario: A second proof, check: unit, tests: [test_a_second_proof_is_told_what_the_page_is_busy_with]}
  - {id: rows, scenario: Rows that are named anew in each run, check: unit, tests: [test_rows_with_random_names_are_green_on_the_base]}
  - {id: stub, says: A stub that fails its tests is not called rigged, check: unit, tests: [test_a_stub_is_shown_only_if_a_test_expects_its_answer]}
