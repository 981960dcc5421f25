claims:
- id: nothing-has-changed
  scenario: Nothing has changed
  check: unit
  tests:
  - tests/loop/test_loop.py::test_the_fast_paths_import_no_heavy_library_and_start_git_little
  kind: kept
- id: second-event
  scenario: A second event
  check: unit
  tests:
  - tests/agents/test_hook.py::test_a_warm_hook_needs_no_git_and_no_heavy_import
  kind: kept
- id: any-sequence-of-edits
  scenario: Any sequence of edits
  check: unit
  tests:
  - tests/loop/test_receipts.py::test_the_snapshot_is_what_git_add_would_give_after_any_sequence_of_edits
  kind: kept
