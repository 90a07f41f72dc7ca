"""A folder for --pg-bin whose clusters differ from the real installation's."""


def wrap_installation(folder, pg_bin, after_initdb):
    """`after_initdb` is a shell command, for which $data is the new cluster's folder."""
    folder.mkdir(mode=0o755)
    scripts = {
        "initdb": f'{pg_bin}/initdb "$@" || exit\nfor data; do :; done\n{after_initdb}',
        "postgres": f'exec {pg_bin}/postgres "$@"',
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder
