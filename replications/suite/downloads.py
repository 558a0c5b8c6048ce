"""Public data sets on this machine. Only `fetch` touches the network."""

import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from replications.common.data import PublicData, checksum
from replications.common.errors import UserError
from replications.common.report.words import listed


def data_folder() -> Path:
    chosen = os.environ.get("HERDBENCH_DATA")
    default = platformdirs.user_cache_path("herdbench") / "data"
    return Path(chosen).expanduser() if chosen else default


def is_fetched(data: PublicData) -> bool:
    return all((data_folder() / data.name / file).is_file() for file in data.checksums)


def require_fetched(sets: Iterable[PublicData]) -> None:
    if missing := list(dict.fromkeys(data.name for data in sets if not is_fetched(data))):
        what, them = ("data sets {} are", "them") if len(missing) > 1 else ("data set {} is", "it")
        raise UserError(
            f"The {what.format(listed(missing))} not in {data_folder()}, and a run never "
            f"downloads. Get {them} with: herdbench fetch {' '.join(missing)}"
        )


def verified_folder(data: PublicData) -> Path:
    require_fetched([data])
    folder = data_folder() / data.name
    for file, expected in data.checksums.items():
        if checksum(folder / file) != expected:
            raise UserError(
                f"{folder / file} is not the published file: its checksum differs. "
                f"Move it away, then: herdbench fetch {data.name}"
            )
    return folder


def fetch(data: PublicData) -> Path:
    """Shows the card, with its terms and credit, then downloads the files that are absent."""
    import pooch

    print(f"{data.name}: {data.description}", *data.card, sep="\n")
    print(f"Source: {data.base_url}", flush=True)
    pooch.get_logger().setLevel("WARNING")
    folder = data_folder() / data.name
    for file, expected in data.checksums.items():
        if (folder / file).exists():  # pooch would overwrite a copy that the user has edited
            continue
        try:
            pooch.retrieve(data.address(file), f"sha256:{expected}", fname=file, path=folder)
        except ValueError as error:
            raise UserError(
                f"The download of {file} has the wrong checksum, and was discarded."
            ) from error
        except OSError as error:
            raise UserError(
                f"Cannot download {data.address(file)} ({type(error).__name__}). "
                f"Try again, or save the file in {folder} yourself."
            ) from error
    return verified_folder(data)
