claims:
- id: it-fails-against-the-remote
  scenario: It fails against the remote
  check: unit
  tests:
  - tests/teams/test_deliver.py::test_nothing_is_pushed_without_acceptance_or_proof
  kind: kept
- id: someone-else-has-pushed
  scenario: Someone else has pushed
  check: unit
  tests:
  - tests/teams/test_deliver.py::test_another_persons_push_to_the_branch_is_never_overwritten
  kind: kept
- id: code-with-no-change
  scenario: Code with no change
  check: unit
  tests:
  - tests/teams/test_verify.py::test_code_with_no_change_behind_it_is_reported
  kind: kept
- id: forged-or-replayed-signature
  scenario: A forged or replayed signature
  check: unit
  tests:
  - tests/teams/test_verify.py::test_a_signed_acceptance_cannot_be_forged_or_replayed
  kind: kept
- id: untrusted-receipt
  scenario: An untrusted receipt
  check: unit
  tests:
  - tests/teams/test_verify.py::test_an_unsigned_or_untrusted_receipt_is_never_reused
  kind: kept
- id: kill-between-repositories
  scenario: A kill between repositories
  check: unit
  tests:
  - tests/teams/test_repositories.py::test_a_kill_at_each_step_ends_with_both_or_neither
  kind: kept
- id: worker-dies
  scenario: A worker dies
  check: unit
  tests:
  - tests/teams/test_cluster.py::test_checks_run_on_workers_and_a_lost_worker_never_passes
  kind: kept
