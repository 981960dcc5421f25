from support import write

GOLDEN = {"uses": "golden", "with": {"run": "echo noise >&2; cat src/help", "file": "help.txt"}, "inputs": ["src/**"]}


def test_a_difference_is_shown_and_so_is_an_edit_to_the_golden_file(with_check):
    project = with_check(GOLDEN, {"src/help": "Usage\nold\n", "help.txt": "Usage\nold\n"})
    sandbox = project.note(files={"src/help": "Usage\nnew\n"})
    check = project.cl("prove", "note", expect=1).check("it")
    assert (check["remarks"][0]["file"], check["remarks"][0]["line"], check["also_on_base"]) == ("help.txt", 2, False)
    assert "-old\n+new" in check["log_tail"]

    write(sandbox, {"help.txt": "Usage\nnew\n"})
    assert project.cl("prove", "note").finding("golden-changed")["place"] == "help.txt"
    write(sandbox, {"help.txt": None})
    assert project.cl("prove", "note", expect=1).check("it")["status"] == "fail"


def test_the_right_output_from_a_failing_command_is_no_pass(with_check):
    project = with_check({"uses": "golden", "with": {"run": "echo a; exit 1", "file": "a.txt"}}, {"a.txt": "a\n"})
    project.note()
    assert project.cl("prove", "note", expect=1).check("it")["status"] == "fail"
