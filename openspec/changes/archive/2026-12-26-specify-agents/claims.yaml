claims:
- id: any-text-at-all
  scenario: Any text at all
  check: unit
  tests:
  - tests/guard/test_commands.py::test_the_guard_always_answers
  kind: kept
- id: wrapped-command
  scenario: A wrapped command
  check: unit
  tests:
  - tests/guard/test_policy.py::test_a_rule_of_the_project_sees_through_wrappers_and_not_into_text
  kind: kept
- id: unreadable-event
  scenario: An unreadable event
  check: unit
  tests:
  - tests/agents/test_hosts.py::test_an_unreadable_event_is_denied_in_the_hosts_protocol
  kind: kept
- id: broken-policy
  scenario: A broken policy
  check: unit
  tests:
  - tests/agents/test_hook.py::test_a_policy_that_is_not_valid_allows_only_reading
  kind: kept
- id: work-is-left
  scenario: Work is left
  check: unit
  tests:
  - tests/agents/test_hook.py::test_the_agent_is_sent_back_while_it_makes_progress_and_the_step_is_its_own
  kind: kept
- id: no-progress
  scenario: No progress
  check: unit
  tests:
  - tests/agents/test_hook.py::test_the_agent_is_not_sent_back_to_the_same_failure_for_ever
  kind: kept
- id: install-and-uninstall
  scenario: Install and uninstall
  check: unit
  tests:
  - tests/agents/test_install.py::test_install_is_idempotent_and_uninstall_leaves_nothing
  - tests/agents/test_install.py::test_the_rest_of_the_settings_is_kept
  kind: kept
- id: client-drives-a-change
  scenario: A client drives a change
  check: unit
  tests:
  - tests/agents/test_mcp.py::test_a_client_drives_a_change_to_proven_and_no_further
  kind: kept
