"""CTest, GoogleTest and PHPUnit, which all write JUnit XML."""

import pytest


def test_ctest(bench):
    bench.write(
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(shop NONE)
                enable_testing()
                add_test(NAME trims COMMAND true)
                add_test(NAME pads COMMAND false)
                add_test(NAME off COMMAND true)
                add_test(NAME later COMMAND false)
                set_tests_properties(off PROPERTIES DISABLED TRUE)
                set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 1)
            """
        }
    )
    bench.run('cmake -B build && ctest --test-dir build --output-junit "$CL_REPORT"')
    outcomes = {test.name: test.outcome for test in bench.read("junit").tests}
    assert outcomes == {"trims": "pass", "pads": "fail", "off": "skip", "later": "skip"}


def test_a_disabled_googletest_case_is_skipped_under_its_own_name(bench):
    bench.write({"names.cc": ""})
    bench.report.write_text("""<testsuites tests="4" failures="0" disabled="2" name="AllTests">
      <testsuite name="Names">
        <testcase name="Trims" file="names.cc" status="run" result="completed" classname="Names"/>
        <testcase name="DISABLED_Pads" file="names.cc" status="notrun" result="suppressed" classname="Names"/>
        <testcase name="Later" file="names.cc" status="run" result="skipped" classname="Names"/>
      </testsuite>
      <testsuite name="DISABLED_Cart">
        <testcase name="Sums" file="names.cc" status="notrun" classname="DISABLED_Cart"/>
      </testsuite>
    </testsuites>""")
    assert bench.outcomes("junit") == {
        "names.cc::Names::Trims": "pass",
        "names.cc::Names::Pads": "skip",
        "names.cc::Names::Later": "skip",
        "names.cc::Cart::Sums": "skip",
    }


@pytest.mark.parametrize(("attribute", "outcome"), [('result="suppressed"', "skip"), ('status="fail"', "fail")])
def test_an_outcome_that_only_an_attribute_gives(bench, attribute, outcome):
    bench.report.write_text(f'<testsuite><testcase name="trims" {attribute}/></testsuite>')
    assert bench.outcomes("junit") == {"trims": outcome}


def test_phpunit_data_sets_are_parameters(bench):
    bench.write(
        {
            "tests/NamesTest.php": r"""
                <?php
                use PHPUnit\Framework\Attributes\DataProvider;
                class NamesTest extends PHPUnit\Framework\TestCase {
                    public static function names() { return [[1], 'two "words"' => [2]]; }
                    /** @dataProvider names */
                    #[DataProvider('names')]
                    public function testTrims($number) { $this->assertSame(1, $number); }
                }
            """
        }
    )
    bench.run('phpunit --log-junit "$CL_REPORT" tests')
    assert bench.outcomes("junit") == {
        "tests/NamesTest.php::NamesTest::testTrims[0]": "pass",
        'tests/NamesTest.php::NamesTest::testTrims[two "words"]': "fail",
    }
