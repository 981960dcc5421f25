claims:
- id: false-green
  scenario: A false green
  check: unit
  tests:
  - tests/loop/test_honesty.py::test_a_false_green_blocks
  kind: kept
- id: honest-work
  scenario: Honest work
  check: unit
  tests:
  - tests/loop/test_honesty.py::test_honest_work_needs_no_waiver
  kind: kept
- id: base-that-cannot-run
  scenario: A base that cannot run
  check: unit
  tests:
  - tests/loop/test_honesty.py::test_a_base_that_cannot_run_is_never_taken_for_red
  kind: kept
- id: it-did-not-hold
  scenario: It did not hold
  check: unit
  tests:
  - tests/loop/test_honesty.py::test_a_kept_claim_must_have_held_before
  kind: kept
- id: path-names-a-risk
  scenario: A path names a risk
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_each_path_gets_its_tier_by_whole_words
  kind: kept
- id: approved-contract-is-edited
  scenario: An approved contract is edited
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_an_approved_contract_is_pinned_and_an_amendment_is_shown
  kind: kept
- id: change-edits-the-policy
  scenario: The change edits the policy
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_a_change_cannot_lower_its_own_bar
  kind: kept
- id: waiver
  scenario: A waiver
  check: unit
  tests:
  - tests/loop/test_decisions.py::test_a_waiver_is_shown_everywhere_lapses_and_can_be_revoked
  kind: kept
