claims:
- id: tutorial
  scenario: The tutorial
  check: manual
  tests:
  - tests/manual/test_manual.py::test_the_tutorial_runs_and_says_what_it_shows
  kind: kept
- id: reference
  scenario: The reference
  check: manual
  tests:
  - tests/manual/test_manual.py::test_the_reference_and_the_schemas_are_as_generated
  kind: kept
- id: real-answers
  scenario: Real answers
  check: manual
  tests:
  - tests/manual/test_manual.py::test_real_answers_fit_their_models_with_no_key_to_spare
  kind: kept
- id: format-1
  scenario: Format 1
  check: manual
  tests:
  - tests/manual/test_stored_state.py::test_receipts_records_decisions_and_proofs_are_read_whole
  - tests/manual/test_stored_state.py::test_the_open_journal_can_be_finished_or_taken_back
  kind: kept
- id: newer-format
  scenario: A newer format
  check: unit
  tests:
  - tests/loop/test_bad_input.py::test_a_record_from_a_newer_cl_is_refused
  kind: kept
- id: broken-configuration
  scenario: A broken configuration
  check: unit
  tests:
  - tests/loop/test_bad_input.py::test_a_broken_config_names_its_line_and_fix
  kind: kept
- id: file-as-an-editor-saves-it
  scenario: A file as an editor saves it
  check: unit
  tests:
  - tests/loop/test_bad_input.py::test_yaml_as_editors_save_it_just_works
  kind: kept
