claims:
- id: unfinished-change
  scenario: An unfinished change
  check: unit
  tests:
  - tests/report/test_review.py::test_a_draft_a_lost_sandbox_and_an_abandoned_change_have_pages
  kind: kept
- id: foreign-text-in-a-pull-request
  scenario: Foreign text in a pull request
  check: unit
  tests:
  - tests/report/test_review.py::test_a_pull_request_body_keeps_foreign_text_as_text
  kind: kept
- id: fresh-clone
  scenario: A fresh clone
  check: unit
  tests:
  - tests/report/test_review.py::test_an_archived_change_is_reported_from_a_fresh_clone
  kind: kept
- id: huge-diff
  scenario: A huge diff
  check: unit
  tests:
  - tests/report/test_review.py::test_a_huge_diff_and_log_are_cut_and_the_page_says_so
  kind: kept
- id: secret-in-the-diff
  scenario: A secret in the diff
  check: unit
  tests:
  - tests/report/test_review.py::test_the_diff_masks_secrets_and_keeps_the_code_around_them
  kind: kept
- id: known-history
  scenario: A known history
  check: unit
  tests:
  - tests/report/test_metrics.py::test_a_scripted_history_has_known_answers
  kind: kept
- id: nothing-was-measured
  scenario: Nothing was measured
  check: unit
  tests:
  - tests/report/test_metrics.py::test_what_was_not_measured_is_unknown
  kind: kept
- id: budget-is-spent
  scenario: The budget is spent
  check: unit
  tests:
  - tests/report/test_usage.py::test_a_spent_budget_goes_to_a_person_and_drops_no_check
  kind: kept
