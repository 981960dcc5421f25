claims:
  - {id: again, says: A second change on a branch begins where the first ended, check: unit, tests: [test_a_second_change_on_the_branch_can_take_the_firsts_work_back]}
  - {id: git-stacks, says: Branches that git has stacked land in order, check: unit, tests: [test_branches_that_git_has_stacked_land_in_order_and_only_their_owner_rewrites_them]}
  - {id: no-dead-end, says: A target cannot become a change's branch, check: unit, tests: [test_a_branch_that_a_change_lands_on_cannot_become_a_changes]}
  - {id: contracts, says: Another change's contract does not land as work, check: unit, tests: [test_an_abandoned_changes_contract_does_not_land_through_a_copy_of_its_branch]}
  - {id: take, says: A take that conflicts opens no change, check: unit, tests: [test_work_that_conflicts_stays_where_it_is]}
  - {id: one-word, says: The changed files cannot be quoted into one word, check: unit, tests: [test_the_changed_files_cannot_be_made_one_word]}
  - {id: guard, says: An agent must ask before it takes the person's work, check: unit, tests: [test_an_agent_must_ask_before_it_takes_the_persons_work]}
  - {id: caches, says: A kept cache does not make every edit install again, check: unit, tests: [test_a_kept_cache_does_not_tie_a_later_install_to_the_whole_tree]}
