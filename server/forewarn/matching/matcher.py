"""Matches a message to its site and record: by frame, by class and template, or by similarity."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from forewarn.base.types import Advice, Frame, Match, Package, Site
from forewarn.index.dependency_sites import DependencySites
from forewarn.index.record_index import RecordIndex
from forewarn.index.record_rows import StoredRecord, get_file_name
from forewarn.index.site_rows import get_collection_name
from forewarn.languages.failure_rules import FailureRules
from forewarn.languages.registry import find_language, get_failure_rules, get_file_failure_rules
from forewarn.matching.library_frames import has_matching_source
from forewarn.matching.linking import CAUGHT_SUFFIX, RecordLinker, is_same_message
from forewarn.matching.ranking import MAX_MATCHES, rank_matches
from forewarn.matching.scoring import MatchKind, MessageScorer, TemplateMatch

_KINDS: tuple[MatchKind, ...] = ("exact", "similar")
# A record with this much literal text matches regardless of the file in which the trace ends.
_UNAMBIGUOUS_LENGTH = 48


class MatchQuery:
    """One message being matched."""

    def __init__(
        self,
        scorer: MessageScorer,
        language: str | None,
        indexes: tuple[DependencySites, RecordIndex, RecordLinker],
        ensure_indexed: Callable[[Mapping[str, Package]], None],
    ) -> None:
        self._scorer = scorer
        self._language = language
        self._sites, self._records, self._linker = indexes
        self._ensure_indexed = ensure_indexed

    @property
    def _rules(self) -> FailureRules:
        return get_failure_rules(self._language)

    def match_without_frames(self) -> list[Match]:
        if not self._scorer.is_runtime_message:
            return self._search_index(self._sites.get_packages(self._language))
        # A function that validates its arguments may imitate the runtime's message, with its name.
        if callee := self._scorer.callee:
            matches = self._search_index(self._sites.get_packages(self._language))
            if callee_matches := [
                match for match in matches if _has_template_prefix(match, callee)
            ]:
                return callee_matches
        return self._search_index({})

    def match_at_frame(self, frame: Frame, path: str | None) -> list[Match]:
        """Match using the innermost `frame`. `path` is its installed file, if there is one."""
        if self._language is None and (language := find_language(frame.path)):
            self._language = language.name
        if not self._rules.trace_ends_at_raise:
            if path and (matches := self._match_at_location(frame, path)):
                return self._add_record_matches(matches, frame)
            return self.match_without_frames()
        if path and (package := self._sites.find_package(path)):
            source_matches = has_matching_source(frame, path)
            if matches := self._match_at_raise(frame, path, source_matches):
                return self._add_record_matches(matches, frame)
            may_have_moved = _may_have_moved(frame, path, source_matches, self._rules)
            if may_have_moved and not self._scorer.is_runtime_message:
                matches = self._search_index({get_collection_name(package): package}, frame)
                return [
                    replace(match, is_other_version=match.site is not None) for match in matches
                ]
        # Raised by native code, by the user, or by a library that is not installed here.
        return self._search_index({}, frame)

    def _add_record_matches(self, matches: list[Match], frame: Frame) -> list[Match]:
        """Append record matches, as a site may only re-raise an error that a record explains."""
        if any(match.advice for match in matches):
            return matches
        return [*matches, *self._match_records("exact", frame)][:MAX_MATCHES]

    def _match_at_raise(self, frame: Frame, path: str, source_matches: bool | None) -> list[Match]:
        """Match a `frame` that is the failing statement, and may include its source."""
        site = self._sites.find_site(path, frame.line) if source_matches is not False else None
        if site and not self._scorer.is_other_class(site.error_class):
            template_match = self._scorer.match_template(site.templates)
            if template_match or source_matches:
                return [self._create_certain_match(site, template_match)]
        elif source_matches or (frame.source and not self._rules.may_raise(frame.source)):
            return []
        if matches := self._search_file(frame, path, "exact"):
            return matches
        if site and not site.templates and not self._scorer.is_other_class(site.error_class):
            return [self._create_certain_match(site, None)]
        return self._search_file(frame, path, "similar")

    def _match_at_location(self, frame: Frame, path: str) -> list[Match]:
        """Match a `frame` that may only be where an error from elsewhere was unwrapped."""
        site = self._sites.find_site(path, frame.line)
        if site and (template_match := self._scorer.match_template(site.templates)):
            return [self._create_certain_match(site, template_match)]
        matches = self._search_file(frame, path, "exact")
        is_same_version = get_file_failure_rules(path).is_same_version(frame.path, path)
        if site and (not site.templates or not matches) and is_same_version:
            return [self._create_certain_match(site, None)]
        return [replace(match, is_other_version=not is_same_version) for match in matches]

    def _search_file(self, frame: Frame, path: str, kind: MatchKind) -> list[Match]:
        function = (frame.function or "").rpartition(".")[2]
        ranked_matches = []
        for match in self._match_sites(self._sites.list_file_sites(path), kind):
            assert match.site
            is_other_function = match.site.function.rpartition(".")[2] != function
            rank = is_other_function, -round(match.score, 1), abs(match.site.line - frame.line)
            ranked_matches.append((rank, replace(match, is_other_version=True)))
        return [match for _, match in sorted(ranked_matches, key=lambda pair: pair[0])][
            :MAX_MATCHES
        ]

    def _create_certain_match(self, site: Site, template_match: TemplateMatch | None) -> Match:
        return self._create_match(
            site, (template_match or TemplateMatch(1.0, None))._replace(score=1.0), "exact"
        )

    def _search_index(
        self, packages: Mapping[str, Package], frame: Frame | None = None
    ) -> list[Match]:
        self._ensure_indexed(packages)
        keys = self._scorer.keys
        for kind in _KINDS:
            sites = self._sites.find_by_keys(packages, keys, similar=False)
            if kind == "similar":
                sites += self._sites.find_by_keys(packages, keys, similar=True)
                sites += self._sites.find_by_keys(packages, self._scorer.class_keys, similar=False)
            # A site that only re-raises what it caught is not the origin of an error.
            sites = [site for site in sites if site.templates or not _is_reraise(site)]
            matches = [*self._match_sites(sites, kind)]
            matches += [
                wrapped for match in matches for wrapped in self._match_wrapping_sites(match)
            ]
            matched_advice = {match.advice for match in matches}
            records = self._match_records(kind, frame)
            matches += [
                match for match in records if match.advice and match.advice not in matched_advice
            ]
            if matches:
                return rank_matches(matches, self._scorer.message.text, self._sites.can_run)
        return []

    def _match_sites(self, sites: Iterable[Site], kind: MatchKind) -> Iterator[Match]:
        for site in sites:
            error_class = (
                site.error_class if get_file_failure_rules(site.path).prints_error_class else None
            )
            if template_match := self._scorer.score_templates(site.templates, error_class, kind):
                yield self._create_match(site, template_match, kind)

    def _match_wrapping_sites(self, match: Match) -> Iterator[Match]:
        """Yield the sites in the file of `match` that re-raise its error as the logged class."""
        assert match.site
        if self._scorer.is_other_class(caught := match.site.error_class):
            for site in self._sites.list_file_sites(match.site.path):
                if (
                    not site.templates
                    and site.guard.endswith(f"{caught} {CAUGHT_SUFFIX}")
                    and self._scorer.is_same_class(site.error_class)
                    and (template_match := self._scorer.match_template(match.site.templates))
                ):
                    yield self._create_match(site, template_match._replace(template=None), "exact")

    def _create_match(self, site: Site, template_match: TemplateMatch, kind: MatchKind) -> Match:
        advice = self._find_advice(site)
        if template_match.template and template_match.template is not site.templates[0]:
            others = (
                template for template in site.templates if template is not template_match.template
            )
            site = replace(site, templates=(template_match.template, *others))
        return Match(site, advice, template_match.score, kind, template_match.captures)

    def _find_advice(self, site: Site) -> Advice | None:
        record = self._linker.find_record(site)
        if record and (len(site.templates) < 2 or self._scorer.match_template([record.template])):
            return record.advice
        # A project often raises one message in several files, and a record names only one.
        for other, _ in self._exact_records:
            if self._linker.is_same_project(other, site) and (
                not site.templates
                or any(is_same_message(other.template, template) for template in site.templates)
            ):
                return other.advice
        return None

    def _match_records(self, kind: MatchKind, frame: Frame | None) -> list[Match]:
        records = self._exact_records if kind == "exact" else self._score_records(kind)
        return [
            Match(None, record.advice, template_match.score, kind, template_match.captures)
            for record, template_match in records
            if _may_come_from(record, frame)
        ]

    @cached_property
    def _exact_records(self) -> list[tuple[StoredRecord, TemplateMatch]]:
        return self._score_records("exact")

    def _score_records(self, kind: MatchKind) -> list[tuple[StoredRecord, TemplateMatch]]:
        matches = [
            (record, template_match)
            for record in self._records.find_by_keys(self._scorer.keys, similar=kind == "similar")
            if self._is_in_language(record)
            and (
                template_match := self._scorer.score_templates(
                    [record.template], record.advice.error_class, kind
                )
            )
        ]
        return sorted(matches, key=lambda pair: -pair[1].score)

    def _is_in_language(self, record: StoredRecord) -> bool:
        rules = get_file_failure_rules(record.path)
        is_unrestricted = self._language is None or rules.is_native or not rules.source_suffixes
        return is_unrestricted or rules is self._rules


def _has_template_prefix(match: Match, text: str) -> bool:
    templates = match.site.templates if match.site and match.kind == "exact" else ()
    return bool(templates) and templates[0].literals[0].startswith(text)


def _is_reraise(site: Site) -> bool:
    return f"{site.error_class} {CAUGHT_SUFFIX}" in site.guard


def _may_have_moved(
    frame: Frame, path: str, source_matches: bool | None, rules: FailureRules
) -> bool:
    """Return whether `frame` may be a raise that the installed version has in another file."""
    return (
        not source_matches and rules.may_raise(frame.source) if frame.source else path != frame.path
    )


def _may_come_from(record: StoredRecord, frame: Frame | None) -> bool:
    """Return False if the trace ends at the raise and `record` is a short one of another file."""
    if frame is None or record.site_ids:
        return True
    if not get_file_failure_rules(record.path).trace_ends_at_raise:
        return True
    length = sum(map(len, record.template.literals))
    return get_file_name(record.path) == get_file_name(frame.path) or length >= _UNAMBIGUOUS_LENGTH
