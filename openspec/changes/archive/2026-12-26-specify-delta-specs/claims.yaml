claims:
- id: all-four-operations
  scenario: All four operations
  check: unit
  tests:
  - tests/openspec/test_merge.py::test_all_four_operations_keep_the_order_of_the_spec
  - tests/openspec/test_properties.py::test_untouched_requirements_keep_their_text
  kind: kept
- id: spec-with-windows-line-endings
  scenario: A spec with Windows line endings
  check: unit
  tests:
  - tests/openspec/test_merge.py::test_a_spec_with_windows_line_endings_keeps_them
  kind: kept
- id: several-faults
  scenario: Several faults
  check: unit
  tests:
  - tests/openspec/test_merge.py::test_every_error_is_reported_at_once
  - tests/openspec/test_merge.py::test_a_faulty_delta_is_refused_at_its_line
  kind: kept
- id: scenario-goes-missing
  scenario: A scenario goes missing
  check: unit
  tests:
  - tests/openspec/test_merge.py::test_an_undeclared_loss_of_a_scenario_says_how_to_declare_it
  kind: kept
- id: two-added-scenarios
  scenario: Two added scenarios
  check: unit
  tests:
  - tests/openspec/test_parallel.py::test_two_added_scenarios_both_survive
  kind: kept
- id: two-edits-to-one-sentence
  scenario: Two edits to one sentence
  check: unit
  tests:
  - tests/openspec/test_parallel.py::test_edits_to_one_sentence_conflict
  - tests/loop/test_specs.py::test_a_conflict_blocks_until_a_second_sync_concludes_it
  kind: kept
- id: direct-edit
  scenario: A direct edit
  check: unit
  tests:
  - tests/loop/test_specs.py::test_a_direct_edit_to_a_requirement_or_the_archive_blocks
  kind: kept
