claims:
  - {id: stays, scenario: It tries to land, check: unit, tests: [test_neither_a_driven_agent_nor_a_check_moves_the_target]}
  - {id: rest, says: Claude Code is given what is left of the cost, check: unit, tests: [test_claude_is_told_how_much_is_left]}
  - {id: events, says: A stop for a person sends its event, check: unit, tests: [test_a_stop_for_approval_sends_one_event]}
  - {id: options, says: An option stays on one line, check: unit, tests: [test_an_option_stays_on_one_line]}
  - {id: marked, scenario: Accepted on the page, check: unit, tests: [test_decisions_from_the_page_are_marked_in_the_proof_which_verifies]}
  - {id: live, scenario: A proof outside cl run, check: unit, tests: [test_a_bare_proof_is_shown_while_it_runs_and_no_longer]}
  - {id: drafts, scenario: A restart, check: unit, tests: [test_a_long_draft_outlasts_a_restart_whole]}
