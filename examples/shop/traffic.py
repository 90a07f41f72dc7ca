#!/usr/bin/python3
"""One customer's visit to the shop. After an error page the customer goes on to the next thing."""

import os
import sys
import time
import urllib.error
import urllib.request

browser = urllib.request.build_opener(
    urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
)


def post(path, body=""):
    """Follows the redirect, and returns the path of that page. None after an error."""
    time.sleep(0.05)
    try:
        with browser.open(os.environ["APP_URL"] + path, body.encode()) as page:
            page.read()
            return page.url.removeprefix(os.environ["APP_URL"])
    except urllib.error.HTTPError:
        return None


if not any(post("/sign-in", "name=customer" + os.environ["CLIENT_ID"]) for _ in range(5)):
    sys.exit("could not sign in")
post("/gift")
post("/subscribe")
for product in 1, 2, 3, 1, 2, 3:
    if order := post(f"/products/{product}/buy"):
        post(order + "/pay")
