from textwrap import dedent

import pytest
import yaml

from changeloop.contract.detect import detect, render
from changeloop.contract.validation import read_config


@pytest.fixture
def init(tmp_path):
    """Writes a project and gives the guess and its config, which must be valid whatever the project."""

    def guess_and_config(files, **options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        guess = detect(tmp_path, list(files))
        text = render(guess, **options)
        read_config(text.encode())
        config = yaml.safe_load(text)
        return guess, config

    return guess_and_config
