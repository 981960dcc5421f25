claims:
- id: broken-report
  scenario: A broken report
  check: unit
  tests:
  - tests/reports/test_reading.py::test_bad_input_names_its_cause
  kind: kept
- id: run-that-stops-early
  scenario: A run that stops early
  check: unit
  tests:
  - tests/reports/test_pytest.py::test_a_run_that_exits_early_with_success_decides_nothing
  kind: kept
- id: old-findings-move
  scenario: Old findings move
  check: unit
  tests:
  - tests/evidence/test_scans.py::test_only_new_findings_count_even_when_old_ones_move
  kind: kept
- id: command-fails
  scenario: The command fails
  check: unit
  tests:
  - tests/evidence/test_golden.py::test_the_right_output_from_a_failing_command_is_no_pass
  kind: kept
- id: output-differs
  scenario: The output differs
  check: unit
  tests:
  - tests/evidence/test_golden.py::test_a_difference_is_shown_and_so_is_an_edit_to_the_golden_file
  kind: kept
- id: check-with-a-service
  scenario: A check with a service
  check: unit
  tests:
  - tests/evidence/test_services.py::test_a_service_serves_the_tree_and_is_stopped
  kind: kept
- id: it-is-never-ready
  scenario: It is never ready
  check: unit
  tests:
  - tests/evidence/test_services.py::test_a_service_that_is_never_ready_is_an_error
  kind: kept
- id: asking-again
  scenario: Asking again
  check: unit
  tests:
  - tests/evidence/test_review.py::test_a_refusal_stands_until_the_change_is_edited
  kind: kept
- id: secret-is-added
  scenario: A secret is added
  check: unit
  tests:
  - tests/evidence/test_secrets.py::test_added_secrets_are_named_by_place_and_never_quoted
  - tests/evidence/test_secrets.py::test_nothing_that_is_kept_holds_a_secret
  kind: kept
