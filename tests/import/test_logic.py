"""Scripts do what the application computed and checked, and not only what it sent."""

import subprocess

import pytest
from server_logs import replay
from written_logs import Imported
