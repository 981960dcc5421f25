claims:
- id: scaffold-is-not-a-contract
  scenario: A scaffold is not a contract
  check: unit
  tests:
  - tests/loop/test_loop.py::test_a_scaffold_is_a_draft_until_it_is_filled_in
  kind: kept
- id: code-without-claims
  scenario: Code without claims
  check: unit
  tests:
  - tests/loop/test_loop.py::test_only_prose_may_have_no_claims
  kind: kept
- id: one-input-changes
  scenario: One input changes
  check: unit
  tests:
  - tests/loop/test_loop.py::test_a_check_says_why_it_runs_and_the_others_are_reused
  - tests/loop/test_receipts.py::test_every_kind_of_edit_makes_a_receipt_stale
  kind: kept
- id: another-change-has-the-same-inputs
  scenario: Another change has the same inputs
  check: unit
  tests:
  - tests/loop/test_loop.py::test_receipts_serve_other_changes
  kind: kept
- id: forged-receipt
  scenario: A forged receipt
  check: unit
  tests:
  - tests/loop/test_receipts.py::test_a_forged_receipt_is_ignored_and_reported
  kind: kept
- id: ignored-file
  scenario: An ignored file
  check: unit
  tests:
  - tests/loop/test_receipts.py::test_an_ignored_file_earns_no_pass
  kind: kept
- id: edit-in-mid-run
  scenario: An edit in mid-run
  check: unit
  tests:
  - tests/loop/test_receipts.py::test_an_edit_while_the_check_runs_earns_no_pass
  kind: kept
- id: nobody-has-said-yes
  scenario: Nobody has said yes
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_consent_is_never_inferred
  kind: kept
- id: edit-after-acceptance
  scenario: An edit after acceptance
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_an_edit_voids_acceptance_but_a_tick_or_a_commit_does_not
  kind: kept
- id: accepted-change-lands
  scenario: An accepted change lands
  check: unit
  tests:
  - tests/loop/test_loop.py::test_a_change_lands_with_its_spec_and_its_proof
  kind: kept
- id: green-alone-and-red-together
  scenario: Green alone and red together
  check: unit
  tests:
  - tests/loop/test_loop.py::test_two_changes_green_alone_and_red_together_do_not_both_land
  kind: kept
- id: conflict
  scenario: A conflict
  check: unit
  tests:
  - tests/loop/test_loop.py::test_a_conflict_names_the_file_and_leads_to_sync
  kind: kept
