import os
import pwd
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import environ
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import workbench
from workbench.runtime.cluster import private_database
from workbench.runtime.postgres_programs import ClusterError, program

HOLDER = """
import pathlib, sys
from workbench.runtime.cluster import private_database
with private_database(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""
VISITOR = """
import pathlib, sys, psycopg
from workbench.runtime.cluster import private_database
for _ in range(8):
    with private_database(pathlib.Path(sys.argv[1])) as url, psycopg.connect(url) as connection:
        connection.execute("INSERT INTO visits DEFAULT VALUES")
"""

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to change account")


@pytest.fixture
def data_dir(tmp_path):
    yield tmp_path / "data"
    shutil.rmtree(tmp_path / "data", ignore_errors=True)


@pytest.fixture
def spawn(data_dir):
    with ExitStack() as processes:

        def spawn(script=HOLDER, *, python=sys.executable, directory=data_dir, **options):
            options.setdefault("cwd", Path(workbench.__file__).parent.parent)
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen([python, "-c", script, directory], **pipes, **options)
            return processes.enter_context(process)

        yield spawn


def url_of(holder):
    url = holder.stdout.readline().strip()
    assert url
    return url


def release(holder):
    holder.stdin.close()
    assert holder.wait() == 0


def run(url, sql="SELECT true"):
    with psycopg.connect(url) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def sockets_of(url):
    return Path(conninfo_to_dict(url)["host"])


def pid_file(data_dir):
    return data_dir / "postgres" / "postmaster.pid"


def server_pid(data_dir):
    return int(pid_file(data_dir).read_text().split()[0])


def kill_server(data_dir, url):
    os.kill(server_pid(data_dir), signal.SIGKILL)
    with suppress(ConnectionError):
        while True:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.connect(str(sockets_of(url) / ".s.PGSQL.5432"))
            time.sleep(0.01)


def is_stopped(data_dir):
    return not pid_file(data_dir).exists()


def fake_program(directory, name, version, script=""):
    directory.mkdir(exist_ok=True)
    path = directory / name
    banner = f"{name} (PostgreSQL) {version}"
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "{banner}" && exit\n{script}\n')
    path.chmod(0o755)
    return path


@pytest.fixture
def public_dir():
    """A directory that the server's account can enter, unlike tmp_path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)


def test_a_new_cluster_is_private_durable_and_knows_unicode(data_dir):
    data_dir.mkdir(mode=0o755)
    with private_database(data_dir) as url:
        assert run(url, "SELECT current_database()") == "workbench"
        assert run(url, "SELECT upper('é')") == "É"
        assert run(url, "SHOW fsync") == "on"
        assert run(url, "SHOW jit") == "off"
        assert run(url, "SHOW listen_addresses") == ""
        assert stat.S_IMODE(sockets_of(url).stat().st_mode) == 0o700
        assert stat.S_IMODE(data_dir.stat().st_mode) == 0o700
        django = environ.Env.db_url_config(url)
        assert (django["NAME"], django["OPTIONS"]) == ("workbench", {"host": str(sockets_of(url))})
    assert is_stopped(data_dir)
    assert not sockets_of(url).exists()


def test_data_outlives_the_server_below_a_long_odd_and_closed_path(data_dir, monkeypatch):
    monkeypatch.setenv("PGPORT", "1")
    data_dir.mkdir(mode=0o700)
    odd = data_dir / ("long" * 40) / 'it\'s "é", $HOME [*] %2F\n?'
    with private_database(odd) as url:
        run(url, "CREATE TABLE kept AS SELECT 7")
    with private_database(odd) as url:
        assert run(url, "TABLE kept") == 7
    assert stat.S_IMODE(data_dir.stat().st_mode) == 0o700


def test_racing_first_users_share_one_server_and_the_last_one_out_stops_it(data_dir, spawn):
    *others, last = holders = [spawn() for _ in range(4)]
    (url,) = {url_of(holder) for holder in holders}
    for holder in others:
        release(holder)
    assert run(url)
    release(last)
    assert is_stopped(data_dir)


def test_racing_starts_and_stops_lose_nothing(data_dir, spawn):
    with private_database(data_dir) as url:
        run(url, "CREATE TABLE visits ()")
    for visitor in [spawn(VISITOR) for _ in range(3)]:
        release(visitor)
    assert is_stopped(data_dir)
    with private_database(data_dir) as url:
        assert run(url, "SELECT count(*) FROM visits") == 24


def test_an_exception_passes_through_unchanged_and_stops_the_server(data_dir):
    with pytest.raises(FileNotFoundError), private_database(data_dir):
        raise FileNotFoundError
    assert is_stopped(data_dir)


def test_ctrl_c_stops_the_server_only_by_ending_its_last_holder(data_dir, spawn):
    def press_ctrl_c(holder):
        os.killpg(holder.pid, signal.SIGINT)
        holder.wait()

    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){HOLDER}"
    starter = spawn(script, start_new_session=True)
    url = url_of(starter)
    last = spawn(script, start_new_session=True)
    url_of(last)
    press_ctrl_c(starter)
    assert run(url)
    press_ctrl_c(last)
    assert is_stopped(data_dir)


def test_the_next_user_stops_a_server_whose_holder_was_killed(data_dir, spawn):
    holder = spawn()
    url = url_of(holder)
    holder.kill()
    holder.wait()
    with private_database(data_dir):
        assert run(url)
    assert is_stopped(data_dir)


def test_a_killed_server_comes_back_at_the_same_url_with_its_data(data_dir):
    with private_database(data_dir) as url:
        run(url, "CREATE TABLE kept AS SELECT 7")
        kill_server(data_dir, url)
        with private_database(data_dir):
            pass
        assert run(url, "TABLE kept") == 7
    assert is_stopped(data_dir)


def test_after_a_reboot_the_process_that_took_the_servers_id_is_left_alone(data_dir):
    with private_database(data_dir):
        _, rest = pid_file(data_dir).read_text().split("\n", 1)
    owner = (data_dir / "postgres").stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as bystander:
        pid_file(data_dir).write_text(f"{bystander.pid}\n{rest}")
        with private_database(data_dir) as url:
            assert run(url)
        assert bystander.poll() is None
    assert is_stopped(data_dir)


def test_a_copy_of_a_running_cluster_gets_a_server_of_its_own(data_dir):
    with private_database(data_dir / "original") as url:
        shutil.copytree(data_dir / "original", data_dir / "copy")
        with private_database(data_dir / "copy") as copy_url:
            assert copy_url != url
            assert run(copy_url)
        assert run(url)


def test_a_socket_directory_that_others_could_enter_is_not_used(data_dir):
    with private_database(data_dir) as url:
        squatted = sockets_of(url)
    squatted.mkdir()
    squatted.chmod(0o777)
    with ExitStack() as cleanup:
        cleanup.callback(squatted.rmdir)
        with private_database(data_dir) as url:
            assert sockets_of(url) != squatted


def test_a_creation_that_was_killed_leaves_no_half_cluster(data_dir, spawn):
    creator = spawn()
    while not any(data_dir.glob("*/PG_VERSION")):
        assert creator.poll() is None
        time.sleep(0.005)
    creator.kill()
    with private_database(data_dir) as url:
        assert run(url)
    assert is_stopped(data_dir)


def test_a_failed_creation_gives_the_reason_and_leaves_nothing(data_dir, public_dir, monkeypatch):
    fake_program(public_dir, "initdb", "15.1", "echo 'initdb: error: the disk is full'; exit 1")
    monkeypatch.setenv("PATH", str(public_dir))
    refusal = r"^The database could not be created: the disk is full\.$"
    with pytest.raises(ClusterError, match=refusal), private_database(data_dir):
        pass
    assert not any(path.is_dir() for path in data_dir.iterdir())


def test_a_server_that_cannot_start_gives_its_own_reason(data_dir):
    with private_database(data_dir):
        pass
    (data_dir / "postgres" / "postgresql.auto.conf").write_text("max_connections = many")
    refusal = r"^The database could not start: configuration file .* contains errors\.$"
    with pytest.raises(ClusterError, match=refusal), private_database(data_dir):
        pass


def test_a_cluster_asks_for_its_own_major_version(data_dir):
    (data_dir / "postgres").mkdir(parents=True)
    (data_dir / "postgres" / "PG_VERSION").write_text("99\n")
    with pytest.raises(ClusterError, match="PostgreSQL 99 was not"), private_database(data_dir):
        pass


def test_a_file_is_refused_as_the_data_directory(data_dir):
    data_dir.touch()
    with pytest.raises(ClusterError, match="cannot be used"), private_database(data_dir):
        pass


def test_a_shared_directory_is_refused_and_stays_open(data_dir):
    data_dir.mkdir()
    data_dir.chmod(0o1777)
    with pytest.raises(ClusterError, match="is shared"), private_database(data_dir):
        pass
    assert stat.S_IMODE(data_dir.stat().st_mode) == 0o1777


def test_the_first_supported_program_on_the_path_is_chosen(tmp_path, monkeypatch):
    old, first, second = (fake_program(tmp_path / v, "psql", v) for v in ("14.9", "16.1", "17.2"))
    monkeypatch.setenv("PATH", f"{old.parent}:{first.parent}:{second.parent}")
    assert program("psql") == first
    assert program("psql", major=17) == second


@as_root
@pytest.mark.skipif(not Path("/usr/bin/python3").exists(), reason="needs the system's Python")
def test_an_ordinary_user_runs_a_cluster_that_root_can_share(public_dir, spawn):
    nobody = pwd.getpwnam("nobody")
    source = Path(workbench.__file__).parent
    shutil.copytree(source / "runtime", public_dir / "workbench" / "runtime")
    os.chown(public_dir, nobody.pw_uid, nobody.pw_gid)
    data_dir = public_dir / "data"
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    holder = spawn(python="/usr/bin/python3", directory=data_dir, cwd=public_dir, **account)
    url = url_of(holder)
    with private_database(data_dir):
        release(holder)
        assert run(url)
    assert is_stopped(data_dir)
