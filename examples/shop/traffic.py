#!/usr/bin/python3
"""One customer's visit to the shop. It stops at the first error, as a test would."""

import os
import time
import urllib.request

browser = urllib.request.build_opener(
    urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
)


def post(path, body=""):
    """Follows the redirect, and returns the path of that page."""
    time.sleep(0.05)
    with browser.open(os.environ["APP_URL"] + path, body.encode()) as page:
        page.read()
        return page.url.removeprefix(os.environ["APP_URL"])


post("/sign-in", "name=customer" + os.environ["CLIENT_ID"])
post("/gift")
post("/subscribe")
for product in 1, 2, 3, 1, 2, 3:
    order = post(f"/products/{product}/buy")
    post(order + "/pay")
