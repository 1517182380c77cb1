"""GitHub's own rules, which Gitea lacks: 422s, size limits, paging and rate limits.

It follows GitHub's documentation and was never compared with the real service. The git side is a bare
repository on disk, which also makes it much quicker than Gitea.
"""

import json
import re
import subprocess
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.hosted import Hosted

REPOSITORY = "owner/prompts"
TOKEN = "token-of-owner"
LOGINS = {f"token {TOKEN}": "owner", "token token-of-reviewer": "reviewer"}


class Refusal(Exception):
    def __init__(self, status, message, *details):
        self.reply = status, {"message": message, "errors": [{"message": each} for each in details]}, {}


@dataclass
class Fault:
    request: str
    reply: tuple
    times: int
    after_effect: bool


@dataclass
class FakeGitHub(Hosted):
    server: "Server" = field(repr=False)

    def fail(self, request, status, message="Server Error", *, times=1, headers=None, after_effect=False):
        """Answers requests that match, such as "POST pulls", with an error; perhaps having obeyed them."""
        reply = status, {"message": message}, headers or {}
        self.server.faults.append(Fault(request, reply, times, after_effect))

    def age(self, number, days):
        self.server.pulls[number]["created_at"] = _time(timedelta(days=-days))

    def add_pull(self, branch, sha, *, fork=False):
        """Someone else's pull request, whose branch need not be on origin."""
        return self.server.add_pull(branch, sha, "main", "Another change", "", fork=fork)["number"]


class Server(ThreadingHTTPServer):
    def __init__(self, origin):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = origin
        self.lock = threading.Lock()
        self.pulls, self.comments, self.reviews, self.statuses = {}, {}, {}, {}
        self.labels, self.faults, self.requests = [], [], []

    def host(self, workspace):
        url = f"http://127.0.0.1:{self.server_port}"
        hosted = FakeGitHub(url, REPOSITORY, TOKEN, "token-of-reviewer", self)
        workspace.env.update(hosted.env)
        return hosted

    def answer(self, method, url, authorization, data):
        parts = urlsplit(url)
        request = f"{method} {parts.path.removeprefix(f'/repos/{REPOSITORY}/')}"
        self.requests.append(request)
        fault = next(
            (each for each in self.faults if each.times and re.fullmatch(each.request, request)), None
        )
        if fault is None or fault.after_effect:
            try:
                reply = 200, self._obey(request, dict(parse_qsl(parts.query)), authorization, data), {}
            except Refusal as refusal:
                reply = refusal.reply
        if fault:
            fault.times -= 1
            return fault.reply
        return reply

    def _obey(self, request, query, authorization, data):
        if authorization not in LOGINS:
            raise Refusal(401, "Bad credentials")
        if len(data.get("body", "")) > 65_536 or len(data.get("title", "")) > 256:
            raise Refusal(422, "Validation Failed", "body is too long (maximum is 65536 characters)")
        self._follow_branches()
        found = self._route(request, query, LOGINS[authorization], data)
        if not isinstance(found, list):
            return found
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        return found[(page - 1) * size : page * size]

    def _route(self, request, query, login, data):
        match re.split("[ /]", request):
            case ["GET", "pulls"]:
                state = query.get("state", "open")
                return [pull for pull in reversed(self.pulls.values()) if state in ("all", pull["state"])]
            case ["POST", "pulls"]:
                return self._create(**data)
            case ["GET", "labels"]:
                return self.labels
            case ["POST", "labels"]:
                if any(label["name"].lower() == data["name"].lower() for label in self.labels):
                    raise Refusal(422, "Validation Failed", "already_exists")
                self.labels.append({"id": len(self.labels), **data})
                return self.labels[-1]
            case ["POST", "statuses", sha]:
                if len(data["description"]) > 140:
                    raise Refusal(422, "Validation Failed", "description is too long (maximum is 140)")
                posted = self.statuses.setdefault(sha, [])
                posted.append({"id": len(posted), **data})
                return posted[-1]
            case ["GET", "commits", sha, "statuses"]:
                return self.statuses.get(sha, [])[::-1]
            case ["PATCH", "issues", "comments", number]:
                (comment,) = [each for each in self._all_comments() if each["id"] == int(number)]
                comment.update(data)
                return comment
            case [method, kind, number, *rest] if number.isdigit() and int(number) in self.pulls:
                return self._route_pull(self.pulls[int(number)], [method, kind, *rest], login, data)
        raise Refusal(404, "Not Found")

    def _route_pull(self, pull, request, login, data):
        comments, reviews = (each.setdefault(pull["number"], []) for each in (self.comments, self.reviews))
        match request:
            case ["GET", "issues", "comments"]:
                return comments
            case ["GET", "pulls", "reviews"]:
                return reviews
            case ["GET", "pulls"]:
                pass
            case ["PATCH", "pulls"]:
                pull.update(data, closed_at=_time() if data.get("state") == "closed" else None)
            case ["POST", "issues", "comments"]:
                number = len(self._all_comments())
                comments.append({"id": number, "body": data["body"], "user": {"login": login}})
            case ["POST", "issues", "labels"]:
                pull["labels"] += [
                    {"name": name} for name in data["labels"] if {"name": name} not in pull["labels"]
                ]
            case ["POST", "pulls", "reviews"]:
                state = data["event"].replace("REQUEST_CHANGES", "CHANGES_REQUESTED")
                state = state.replace("COMMENT", "COMMENTED")
                reviews.append(
                    {"id": len(reviews), "user": {"login": login}, "state": state, "submitted_at": _time()}
                )
            case ["POST", "pulls", "requested_reviewers"]:
                if login in data.get("reviewers", ()):
                    raise Refusal(422, "Review cannot be requested from pull request author.")
                if not set(data.get("reviewers", ())) <= set(LOGINS.values()):
                    raise Refusal(422, "Reviews may only be requested from collaborators.")
                pull["requested_reviewers"] += [{"login": name} for name in data.get("reviewers", ())]
                pull["requested_teams"] += [{"slug": name} for name in data.get("team_reviewers", ())]
            case _:
                raise Refusal(404, "Not Found")
        return pull

    def _create(self, head, base, title, body=""):
        branches = self._branches()
        if head not in branches or base not in branches:
            raise Refusal(422, "Validation Failed", "invalid")
        if any(pull["head"]["ref"] == head for pull in self._following()):
            raise Refusal(422, "Validation Failed", f"A pull request already exists for owner:{head}.")
        if not self._git("rev-list", f"{branches[base]}..{branches[head]}"):
            raise Refusal(422, "Validation Failed", f"No commits between {base} and {head}")
        return self.add_pull(head, branches[head], base, title, body)

    def add_pull(self, branch, sha, base, title, body, *, fork=False):
        number = len(self.pulls) + 1
        self._git("update-ref", f"refs/pull/{number}/head", sha)
        self.pulls[number] = {
            "id": 1000 + number,
            "number": number,
            "html_url": f"http://127.0.0.1:{self.server_port}/{REPOSITORY}/pull/{number}",
            "title": title,
            "body": body,
            "state": "open",
            "head": {"ref": branch, "label": f"owner:{branch}", "sha": sha, "repo": {"id": 2 if fork else 1}},
            "base": {"ref": base, "repo": {"id": 1}},
            "labels": [],
            "requested_reviewers": [],
            "requested_teams": [],
            "created_at": _time(),
            "updated_at": _time(),
            "closed_at": None,
            "merged_at": None,
        }
        return self.pulls[number]

    def _all_comments(self):
        return [comment for comments in self.comments.values() for comment in comments]

    def _following(self):
        return [
            each
            for each in self.pulls.values()
            if each["state"] == "open" and each["head"]["repo"]["id"] == 1
        ]

    def _follow_branches(self):
        branches = self._branches()
        for pull in self._following():
            if (sha := branches.get(pull["head"]["ref"])) and sha != pull["head"]["sha"]:
                pull["head"]["sha"] = sha
                self._git("update-ref", f"refs/pull/{pull['number']}/head", sha)

    def _branches(self):
        listed = self._git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    def _git(self, *arguments):
        return subprocess.check_output(["git", "--git-dir", self.origin, *arguments], text=True)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _serve(self):
        data = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        with self.server.lock:
            status, reply, headers = self.server.answer(
                self.command, self.path, self.headers["Authorization"], data
            )
            body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *arguments):
        pass


def _time(offset=timedelta()):
    return f"{datetime.now(UTC) + offset:%Y-%m-%dT%H:%M:%SZ}"
