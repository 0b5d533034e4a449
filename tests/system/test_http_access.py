"""How the HTTP client gets in: credentials, tokens, proxies and TLS."""
import base64
import contextlib
import itertools
import re
from urllib.parse import parse_qsl

import pytest

from certificates import Authority
from peers import message, wait_until
from sites import Socks, in_turn, tunnel_to
from test_http_destination import start


def basic(text):
    return "Basic " + base64.b64encode(text.encode()).decode()


def issuer(site, **fields):
    numbers = itertools.count(1)
    return site(lambda request: (200, {"access_token": f"t{next(numbers)}", "token_type": "bearer", **fields}))


def oauth2(tokens, more=""):
    return f"auth: {{oauth2: {{token_url: '{tokens.url}/token', client_id: lab, client_secret: 's&c:t', {more}}}}}"


def bearers(server):
    return [request.headers["Authorization"].removeprefix("Bearer ") for request in server.requests]


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "tls")


def test_basic_credentials_come_from_a_secret(engine, site):
    server = site()
    engine.write("secrets/portal", "pa:ss\n")

    start(engine, server.url, "auth: {user: lab, password: '${secret(\"portal\")}'}").send(message("1"))

    assert server.wait_for(1)[0].headers["Authorization"] == basic("lab:pa:ss")


@pytest.mark.parametrize("place, header, fields", [
    ("header", basic("lab:s%26c%3At"), {}),
    ("body", None, {"client_id": "lab", "client_secret": "s&c:t"}),
])
def test_one_token_serves_all_lanes(engine, site, place, header, fields):
    tokens, server = issuer(site, expires_in=3600), site()
    start(engine, server.url, oauth2(tokens, f"scope: [a, b/c], audience: portal, client_auth: {place}"),
          "order_by: MSH-10")

    engine.send(*map(message, range(12)))

    server.wait_for(12)
    (request,) = tokens.requests
    assert set(bearers(server)) == {"t1"} and request.headers["Authorization"] == header
    assert dict(parse_qsl(request.body.decode())) == {
        "grant_type": "client_credentials", "scope": "a b/c", "audience": "portal", **fields}


def test_a_token_near_its_end_is_not_used_again(engine, site):
    server = site()

    start(engine, server.url, oauth2(issuer(site, expires_in="0"))).send(message("1"), message("2"))

    server.wait_for(2)
    assert bearers(server) == ["t1", "t2"]


def test_a_refused_token_is_renewed_within_the_try(engine, site):
    server = site(in_turn(200, (401, b"expired"), 200))

    start(engine, server.url, oauth2(issuer(site))).send(message("1"), message("2"))

    assert [row["attempts"] for row in engine.journey("delivered", 2)] == [1, 1]
    assert bearers(server) == ["t1", "t1", "t2"]


def test_a_failing_token_endpoint_sets_nothing_aside(engine, site):
    tokens = site(in_turn((400, {"error": "invalid_client", "error_description": "PRIVATE"}), (200, b"<html>"), None,
                          (200, {"access_token": "a\r\nX-More: 1"}), (200, {"access_token": "good"})))
    server = site()
    rules = "tries: 1, on_reply: [{code: [4xx, closed, timeout], action: set_aside}]"

    start(engine, server.url, oauth2(tokens), rules).send(message("1"))

    engine.journey("delivered")
    assert bearers(server) == ["good"]
    assert "the token endpoint answered 400 (invalid_client)" in engine.log and "PRIVATE" not in engine.log


def test_the_environments_proxy_is_ignored(engine, site):
    proxy, server = site(), site()

    start(engine, server.url, env={"http_proxy": proxy.url, "all_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""})
    engine.send(message("1"))

    engine.journey("delivered")
    assert (len(server.requests), proxy.requests) == (1, [])


def test_a_configured_proxy_is_used_whatever_the_environment_says(engine, site):
    proxy, server = site(), site()

    start(engine, server.url + "/in", f"proxy: 'http://me:pw@127.0.0.1:{proxy.port}'", env={"no_proxy": "*"})
    engine.send(message("1"))

    (request,) = proxy.wait_for(1)
    assert (request.target, request.headers["Proxy-Authorization"]) == (server.url + "/in", basic("me:pw"))


def test_https_goes_through_a_tunnel_and_the_proxys_refusal_holds(engine, site, authority):
    server = site(tls=authority.server(authority.issue("portal")))
    proxy = site(in_turn(404, tunnel_to(server)))

    start(engine, server.url, f"proxy: '{proxy.url}', tls: {{ca: {authority.file}}}, auth: {{token: abc}}")
    engine.send(message("1"))

    engine.journey("delivered")
    assert bearers(server) == ["abc"] and "the proxy answered 404" in engine.log
    assert {(request.method, request.headers["Authorization"]) for request in proxy.requests} == {("CONNECT", None)}


@pytest.mark.parametrize("scheme, host", [("socks5", "127.0.0.1"), ("socks5h", "localhost")])
def test_a_socks_proxy_carries_requests_once_it_knows_the_user(engine, site, authority, scheme, host):
    server = site(tls=authority.server(authority.issue("portal")))
    with contextlib.closing(Socks(server, login=None)) as proxy:
        start(engine, f"https://{host}:{server.port}",
              f"proxy: '{scheme}://me:p%40ss@127.0.0.1:{proxy.port}', tls: {{ca: {authority.file}}}").send(message("1"))
        wait_until(lambda: "the proxy wants another user or password" in engine.log)

        proxy.login = b"me", b"p@ss"

        engine.journey("delivered")
        assert (proxy.requests, server.requests[0].body) == ([host], message("1"))


def test_the_tls_block_is_for_the_server_and_not_for_a_proxy_with_tls(engine, site, authority, tmp_path):
    system = Authority(tmp_path / "system", "system")
    server = site(tls=authority.server(authority.issue("portal"), mutual=True))
    proxies = {"trusted": system, "private": authority}
    urls = {name: site(tunnel_to(server), tls=ca.server(ca.issue("proxy"))).url for name, ca in proxies.items()}
    tls = f"tls: {{ca: {authority.file}, subjects: portal, {authority.issue('lab').yaml}}}"
    engine.channel("destinations:\n" + "".join(
        f"  {name}: {{http: {{url: '{server.url}/{name}', proxy: '{url}', {tls}}}}}\n" for name, url in urls.items()))
    server.answer = in_turn((200, b"", {"Connection": "close"}))

    engine.start(env={"SSL_CERT_FILE": str(system.file)}).send(message("1"), message("2"))

    engine.journey("delivered", 2)
    wait_until(lambda: "private: waiting: message 1: the proxy's certificate" in engine.log)
    assert [request.target for request in server.requests] == ["/trusted"] * 2


@pytest.mark.parametrize("tls, issued, cause", [
    ("", {}, "TLS: .*CA"),
    ("tls: {{ca: {ca}}}", {"names": ["other.example"]}, "TLS: .*name"),
    ("tls: {{ca: {ca}}}", {"days": -1}, "TLS: .*expired"),
    ("tls: {{ca: {ca}, subjects: somebody}}", {}, "TLS: .*subject"),
])
def test_a_server_that_cannot_prove_itself_gets_nothing(engine, site, authority, tls, issued, cause):
    server = site(tls=authority.server(authority.issue("portal", **issued)))

    start(engine, server.url, tls.format(ca=authority.file)).send(message("1"))

    wait_until(lambda: "waiting" in engine.log)
    assert re.search(cause, engine.log) and server.requests == []


def test_the_systems_cas_count_only_without_a_private_one(engine, site, authority, tmp_path):
    server = site(tls=authority.server(authority.issue("portal")))
    private = Authority(tmp_path / "private", "private")
    engine.channel(f"destinations: {{system: {{http: '{server.url}/system'}}, "
                   f"private: {{http: {{url: '{server.url}/private', tls: {{ca: {private.file}}}}}}}}}")

    engine.start(env={"SSL_CERT_FILE": str(authority.file)}).send(message("1"))

    wait_until(lambda: "private: waiting" in engine.log)
    assert [request.target for request in server.wait_for(1)] == ["/system"]


def test_the_servers_name_can_be_overridden_and_is_sent(engine, site, authority):
    names = []
    context = authority.server(authority.issue("portal", names=["localhost"]))
    context.sni_callback = lambda connection, name, _: names.append(name)
    server = site(tls=context)

    start(engine, server.url, f"tls: {{ca: {authority.file}, server_name: localhost}}").send(message("1"))

    engine.journey("delivered")
    assert names == ["localhost"]


def test_a_link_to_the_overriding_name_leads_to_the_configured_host(engine, site, authority):
    server = site(tls=authority.server(authority.issue("portal", names=["localhost"])))
    itself = f"https://localhost:{server.port}"
    server.answer = in_turn((302, b"", {"Location": itself + "/moved"}), (200, [], {"Link": f"<{itself}/2>; rel=next"}),
                            (200, []))
    tls = f"tls: {{ca: {authority.file}, server_name: localhost}}"
    engine.write("channels/test.yaml", f"source: {{http_poll: {{url: '{server.url}', every: 20ms, {tls}}}}}")

    engine.start()

    assert [request.target for request in server.wait_for(3)[:3]] == ["/", "/moved", "/2"]


def test_a_renewed_certificate_is_shown_without_a_restart(engine, site, authority):
    server = site(tls=authority.server(authority.issue("portal"), mutual=True))
    expired = authority.issue("lab", days=-1)
    start(engine, server.url, f"tls: {{ca: {authority.file}, {expired.yaml}}}").send(message("1"))
    wait_until(lambda: "waiting" in engine.log)

    authority.issue("lab")

    assert len(engine.journey("delivered")) == 1


def test_a_redirect_takes_neither_the_certificate_elsewhere_nor_the_message_to_http(engine, site, authority):
    identity = authority.issue("portal")
    plain, demanding = site(), site(tls=authority.server(identity, mutual=True))
    server = site(in_turn(*((307, b"", {"Location": other.url}) for other in (plain, demanding))),
                  tls=authority.server(identity, mutual=True))

    start(engine, server.url, f"redirects: any_host, tls: {{ca: {authority.file}, {authority.issue('lab').yaml}}}")
    engine.send(message("1"), message("2"))

    wait_until(lambda: "waiting: message 2" in engine.log)
    assert engine.journey("set aside")[0]["code"] == "307"
    assert demanding.connections and plain.requests == demanding.requests == []
