import socket
import threading
from urllib.request import ProxyHandler, Request, build_opener

from birdmiml.web.context import AppContext
from birdmiml.web.launcher import launch_server
from birdmiml.web.server import start_server
from tests.support.app_driver import wait_until

TIMEOUT_S = 30


def test_server_binds_loopback_interface_only(monkeypatch):
    bound_addresses, create_server = [], socket.create_server

    def record_address(address):
        bound_addresses.append(address)
        return create_server(address)

    monkeypatch.setattr(socket, "create_server", record_address)
    with start_server(AppContext(), port=0):
        assert bound_addresses == [("127.0.0.1", 0)]


def test_second_launch_opens_first_server_which_quit_button_stops(monkeypatch):
    opened_urls, opener = [], build_opener(ProxyHandler({}))
    monkeypatch.setattr("webbrowser.open", opened_urls.append)
    monkeypatch.setattr("birdmiml.web.server.DEFAULT_PORT", 0)
    thread = threading.Thread(target=launch_server, daemon=True)
    thread.start()
    wait_until(lambda: opened_urls, TIMEOUT_S)
    launch_server()
    first_url, second_url = (opener.open(url).url for url in opened_urls)
    assert first_url == second_url
    assert first_url not in opened_urls

    quit_url = first_url.replace("/?", "/api/quit?")
    opener.open(Request(quit_url, b"{}", {"Content-Type": "application/json"})).close()
    thread.join(TIMEOUT_S)
    assert not thread.is_alive()
