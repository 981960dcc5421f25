claims:
  - {id: helpers, says: An edit that feeds no patch reruns only its own file, check: unit, tests: [tests/loop/test_edits.py::test_python]}
  - {id: readers, says: An install is kept when setup.py reads files through a function, check: unit, tests: [test_an_install_follows_what_setup_py_reads]}
  - {id: extras, says: Init finds a test extra that setup.py keeps in a constant, check: unit, tests: [test_finds_what_the_tests_need]}
  - {id: django-times, says: Django's test files are timed, check: unit, tests: [test_each_outcome_is_read_under_the_projects_own_runner]}
