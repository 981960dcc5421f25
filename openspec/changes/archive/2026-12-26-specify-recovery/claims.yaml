claims:
- id: kill-at-any-step
  scenario: A kill at any step
  check: unit
  tests:
  - tests/loop/test_recovery.py::test_land_recovers_from_a_kill_at_every_step
  - tests/loop/test_recovery.py::test_recovery_itself_can_be_killed
  kind: kept
- id: edit-before-the-recovery
  scenario: An edit before the recovery
  check: unit
  tests:
  - tests/loop/test_recovery.py::test_an_edit_between_the_crash_and_the_recovery_goes_to_the_trash
  kind: kept
- id: unrelated-work
  scenario: Unrelated work
  check: unit
  tests:
  - tests/loop/test_land.py::test_unrelated_work_of_every_kind_survives
  kind: kept
- id: overlapping-work
  scenario: Overlapping work
  check: unit
  tests:
  - tests/loop/test_land.py::test_overlap_is_refused_before_anything_moves
  kind: kept
- id: many-at-once
  scenario: Many at once
  check: unit
  tests:
  - tests/loop/test_concurrency.py::test_changes_open_and_land_from_many_processes
  kind: kept
- id: two-callers-of-one-key
  scenario: Two callers of one key
  check: unit
  tests:
  - tests/loop/test_concurrency.py::test_a_second_caller_waits_for_the_same_key_and_reuses_it
  kind: kept
- id: batch-with-a-culprit
  scenario: A batch with a culprit
  check: unit
  tests:
  - tests/loop/test_concurrency.py::test_a_batch_is_bisected_to_its_culprit_and_the_rest_lands
  kind: kept
- id: deleted-sandbox
  scenario: A deleted sandbox
  check: unit
  tests:
  - tests/loop/test_sandboxes.py::test_a_deleted_sandbox_comes_back_from_its_last_snapshot
  kind: kept
- id: landing-is-undone
  scenario: A landing is undone
  check: unit
  tests:
  - tests/loop/test_land.py::test_undo_takes_back_code_specs_and_archive_and_reopens_the_change
  kind: kept
