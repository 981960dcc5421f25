"""Maven needs a network to start, so these reports are written out in the shape that Surefire 3.2 gives them."""

from changeloop.proof import reports

FILE = "api/src/test/java/com/shop/NamesTest.java"
EMPTY = '<testsuite name="com.shop.NamesTest" tests="0" errors="0" skipped="0" failures="0"><properties/></testsuite>'
NESTED = """<testsuite name="com.shop.NamesTest$Inner" tests="4" errors="0" skipped="1" failures="1">
  <testcase name="fails" classname="com.shop.NamesTest">
    <failure message="expected: &lt;1&gt;"><![CDATA[AssertionFailedError: expected: <1>
\tat com.shop.NamesTest.fails(NamesTest.java:4)
]]></failure>
  </testcase>
  <testcase name="later" classname="com.shop.NamesTest"><skipped message="disabled"/></testcase>
  <testcase name="trims(String)[1]" classname="com.shop.NamesTest"/>
  <testcase name="works" classname="com.shop.NamesTest$Inner"/>
</testsuite>"""


def test_one_report_for_each_class(bench):
    bench.write({"TEST-outer.xml": EMPTY, "TEST-inner.xml": NESTED})
    report = reports.read("junit", reports.Run(bench.root, [FILE], bench.log, sorted(bench.root.glob("*.xml"))))
    assert [(test.id, test.outcome, test.line) for test in report.tests] == [
        (f"{FILE}::NamesTest::fails", "fail", 4),
        (f"{FILE}::NamesTest::later", "skip", None),
        (f"{FILE}::NamesTest::trims[1]", "pass", None),
        (f"{FILE}::NamesTest::Inner::works", "pass", None),
    ]
