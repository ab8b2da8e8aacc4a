"""Formats references as APA 7 or GB/T 7714."""

from dataclasses import dataclass

from xl_tsvd.report.paper.document import Span, StyledText


@dataclass(frozen=True)
class Work:
    authors: str  # "Surname, A. B.", separated by "; "
    year: int
    title: str

    @property
    def names(self) -> list[list[str]]:
        """The surname and the initials of each author."""
        return [author.split(", ") for author in self.authors.split("; ")]


@dataclass(frozen=True)
class Article(Work):
    journal: str
    volume: int
    issue: str
    pages: str


@dataclass(frozen=True)
class Book(Work):
    city: str
    publisher: str
    edition: str = ""


def format_apa_citation(work: Work) -> str:
    surnames = [surname for surname, _ in work.names]
    return f"{' & '.join(surnames) if len(surnames) < 3 else surnames[0] + ' et al.'}, {work.year}"


def format_apa_reference(work: Article | Book) -> list[Span]:
    *first_authors, last_author = work.authors.split("; ")
    prefix = f"{', '.join([*first_authors, '& ' * bool(first_authors) + last_author])} ({work.year}). "
    if isinstance(work, Book):
        edition = work.edition and f" ({work.edition} ed.)"
        return [prefix, StyledText(work.title, "Emphasis"), f"{edition}. {work.publisher}."]
    source = StyledText(f"{work.journal}, {work.volume}", "Emphasis")
    return [f"{prefix}{work.title}. ", source, f"{work.issue and f'({work.issue})'}, {work.pages}."]


def format_gb_reference(work: Article | Book) -> str:
    names = [f"{surname.upper()} {initials.replace('.', '')}" for surname, initials in work.names]
    prefix = f"{', '.join([*names[:3], 'et al'] if len(names) > 3 else names)}. {work.title}"
    if isinstance(work, Book):
        return f"{prefix}[M]. {work.edition and f'{work.edition} ed. '}{work.city}: {work.publisher}, {work.year}."
    location = f"{work.volume}{work.issue and f'({work.issue})'}: {work.pages}".replace("–", "-")
    return f"{prefix}[J]. {work.journal}, {work.year}, {location}."
