"""The Open view: choose or drop a file, paste cells, or load a sample."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from xl_tsvd.data.samples import SAMPLES
from xl_tsvd.i18n import Message
from xl_tsvd.webapp.guard import MAX_UPLOAD_BYTES
from xl_tsvd.webapp.session import Session

PASTED_FILE_NAME = "clipboard.tsv"


def format_upload_call(upload: ui.upload, call: str) -> str:
    """Return JavaScript that calls a method of the uploader. A file dialog opens only from the browser's own event."""
    return f"getElement({upload.id}).$refs.qRef.{call}"


def show_open_view(session: Session, upload: ui.upload, open_sample: Callable[[str], None]) -> None:
    translate = session.translate
    with ui.element().classes("open-view"):
        ui.label(translate(Message("Open a table"))).classes("headline")
        privacy = Message("One sample a row, one variable a column. Your data stays on this computer.")
        ui.label(translate(privacy)).classes("help")
        with ui.element("button").classes("drop-zone") as drop_zone:
            ui.icon("upload_file")
            ui.label(translate(Message("Choose a file, or drop it here"))).classes("card-title")
            formats = Message("xlsx, xlsm, xls, xlsb, ods, csv or tsv, up to {} MB")
            ui.label(translate(formats.format(MAX_UPLOAD_BYTES // 10**6))).classes("help")
        drop_zone.on("click", js_handler=f"() => {format_upload_call(upload, 'pickFiles()')}")
        # Pasted text is uploaded, because a socket message is limited to 1 MB. The BOM fixes its encoding.
        pasted_file = f"new File(['\\ufeff', event.clipboardData.getData('text/plain')], '{PASTED_FILE_NAME}')"
        prompt = translate(Message("Or copy cells in Excel or WPS, click here and paste"))
        paste_box = ui.element("textarea").classes("paste-box")
        paste_box.props.update({"placeholder": prompt, "aria-label": prompt, "rows": 2})
        add_file = format_upload_call(upload, f"addFiles([{pasted_file}])")
        paste_box.on("paste", js_handler=f"event => {{ event.preventDefault(); {add_file}; }}")
        with ui.element().classes("toolbar"):
            ui.label(translate(Message("Or try a sample:"))).classes("help")
            for key, sample in SAMPLES.items():
                ui.button(translate(sample.title), on_click=partial(open_sample, key)).props("outline no-caps")
