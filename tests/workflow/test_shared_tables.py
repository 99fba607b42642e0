from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.files import table_files


def test_the_workflow_shares_what_the_rule_allows_and_withholds_no_more(finished_once):
    results = finished_once.analysed(
        parts=("description", "modification", "further", "regimens", "tailoring")
    )
    files = table_files(with_sizes(results.tables), 5)
    del (
        files["tables/integrity.csv"],
        files["private/tables/integrity.csv"],
    )  # it names the files that were read
    for name, content in files.items():
        assert (finished_once.results / name).read_bytes() == content, name
