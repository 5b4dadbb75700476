"""A pytest plug-in that points SQLAlchemy's tests at the server, and records their outcomes."""

from urllib.parse import quote

from outcomes import LOGIN, record


def pytest_load_initial_conftests(args):
    account = f"{LOGIN['user']}:{quote(LOGIN['password'], safe='')}"
    args.append(f"--dburi=mysql+pymysql://{account}@{LOGIN['host']}:{LOGIN['port']}/{LOGIN['database']}?charset=utf8mb4")


def pytest_runtest_logreport(report):
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        record(report.nodeid, crash.message if crash else str(report.longrepr))
    elif report.skipped or report.when == "call":
        record(report.nodeid, report.outcome)
