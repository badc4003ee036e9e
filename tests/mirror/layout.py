"""Builds the directory layout of dumps.wikimedia.org, with random file content."""

import hashlib
import json
import random

XML = "pages-articles-multistream.xml.bz2"
SIZE = 5000
SQL_TABLES = [
    *("page", "page_props", "redirect", "externallinks", "imagelinks", "pagelinks"),
    *("category", "categorylinks", "linktarget", "image"),
]
JOBS = {
    "articlesmultistreamdump": [XML, "pages-articles-multistream-index.txt.bz2"],
    "articlesdump": ["pages-articles.xml.bz2"],
    "namespaces": ["siteinfo-namespaces.json.gz"],
    **{f"{table.replace('_', '')}table": [f"{table}.sql.gz"] for table in SQL_TABLES},
}


def publish_file(root, path):
    content = random.Random(path).randbytes(SIZE)
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(content)
    return content


def publish_run(root, day, wiki="xxwiki", **changes):
    """A change gives a job other file names (a list), another status, or removes it (None)."""
    jobs = {}
    for job, value in (JOBS | changes).items():
        if isinstance(value, str):
            jobs[job] = {"status": value, "files": {f"{wiki}-{day}-{JOBS[job][0]}": {}}}
        elif value is not None:
            files = {}
            for name in (f"{wiki}-{day}-{suffix}" for suffix in value):
                sha1 = hashlib.sha1(publish_file(root, f"{wiki}/{day}/{name}")).hexdigest()
                files[name] = {"size": SIZE, "sha1": sha1, "url": f"/{wiki}/{day}/{name}"}
            jobs[job] = {"status": "done", "files": files}
    status = root / wiki / day / "dumpstatus.json"
    status.write_text(json.dumps({"jobs": jobs, "version": "0.8"}))
    return status


def publish_export(root, date, ranges=("p1p9",), is_finished=True, wiki="xxwiki"):
    directory = f"other/mediawiki_content_current/{wiki}/{date}/xml/bzip2"
    lines = [
        f"{hashlib.sha256(publish_file(root, f'{directory}/{name}')).hexdigest()}  {name}\n"
        for name in sorted(f"{wiki}-{date}-{page_range}.xml.bz2" for page_range in ranges)
    ]
    checksum_file = root / directory / "SHA256SUMS"
    if is_finished:
        checksum_file.write_text("".join(lines))
    return checksum_file
