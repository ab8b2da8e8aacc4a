"""A sample for each of the layouts table, ratings and text."""

from xl_tsvd.data.samples.noise import NoiseGenerator
from xl_tsvd.datatypes import Cell
from xl_tsvd.i18n import Message

TEA_TYPE_HEADING = Message("Type")
# The two latent factors of each tea type: oxidation and leaf tenderness.
_TEAS = {Message("Green"): (-1.3, 0.5), Message("Oolong"): (0.0, -1.2), Message("Black"): (1.3, 0.6)}
# The baseline, oxidation slope, tenderness slope and noise scale of each measurement.
_MEASUREMENTS = {
    Message("Polyphenols (%)"): (21.0, -3.6, 0.9, 2.0),
    Message("Catechins (%)"): (10.5, -3.1, 0.4, 1.2),
    Message("Theaflavins (%)"): (0.8, 0.27, 0.04, 0.12),
    Message("Amino acids (%)"): (3.1, -0.2, 0.6, 0.35),
    Message("Caffeine (%)"): (3.3, 0.1, 0.45, 0.3),
    Message("Fibre (%)"): (12.0, 0.3, -1.6, 1.0),
}
_DISH_CATEGORIES = [
    [Message("Mapo tofu"), Message("Chilli chicken"), Message("Hot pot"), Message("Dan dan noodles")],
    [Message("Steamed bass"), Message("Poached prawns"), Message("Garlic scallops"), Message("Crab congee")],
    [Message("Egg tart"), Message("Mango pudding"), Message("Sesame balls"), Message("Red bean soup")],
]
_DINER_COUNT = 30
_REVIEWS = [
    Message("The battery lasts two days and charging is fast."),
    Message("The camera takes sharp photos, even at night."),
    Message("Delivery was quick and the parcel arrived in a sturdy box."),
    Message("Battery life is poor: it needs charging twice a day."),
    Message("Night photos are blurry and the camera is slow to focus."),
    Message("The courier left the parcel in the rain and the box was soaked."),
    Message("Charging makes the battery hot, so I changed the charger."),
    Message("Lovely colours in portrait photos, and the zoom lens is sharp."),
    Message("Delivery took a week and the courier never rang."),
    Message("Games drain the battery, but the charger fills it in an hour."),
    Message("The camera lens sticks out, but photos have rich colours."),
    Message("The box arrived crushed, and support sent a new parcel."),
    Message("Excellent battery life: one charge lasts the weekend."),
    Message("Video is steady and the camera keeps its focus."),
    Message("A friendly courier, and delivery on the promised day."),
    Message("Wireless charging is slow and the battery gets hot."),
    Message("Zoom photos are blurry, though the main camera is sharp."),
    Message("Support tracked my parcel when the delivery was late."),
    Message("After a year the battery lasts half a day."),
    Message("Recording video with the camera drains the battery."),
    Message("The parcel arrived late, with no charger in the box."),
    Message("Fast charging and long battery life suit my travels."),
    Message("My night photos finally have true colours."),
    Message("Free delivery, a careful courier and a sealed box."),
]


def build_tea_rows(lang: str) -> list[list[Cell]]:
    """Return the chemical measurements of 12 batches of each tea type."""
    draw_noise = NoiseGenerator(7).draw_noise
    headings = [Message("Batch"), TEA_TYPE_HEADING, *_MEASUREMENTS]
    table: list[list[Cell]] = [[heading.translate(lang) for heading in headings]]
    for tea, (mean_oxidation, mean_tenderness) in _TEAS.items():
        for number in range(1, 13):
            oxidation, tenderness = mean_oxidation + 0.3 * draw_noise(), mean_tenderness + 0.45 * draw_noise()
            values = [
                round(baseline + oxidation * oxidation_slope + tenderness * tenderness_slope + noise * draw_noise(), 2)
                for baseline, oxidation_slope, tenderness_slope, noise in _MEASUREMENTS.values()
            ]
            table.append([f"{tea.translate(lang)[0]}{number:02}", tea.translate(lang), *values])
    return table


def build_rating_rows(lang: str) -> list[list[Cell]]:
    """Return ratings from 1 to 5. Each diner rates all but one dish of a preferred category, and a few others."""
    draw_uniform = NoiseGenerator(11).random
    table: list[list[Cell]] = [
        [Message("Diner").translate(lang), *(dish.translate(lang) for dishes in _DISH_CATEGORIES for dish in dishes)]
    ]
    for number in range(_DINER_COUNT):
        row: list[Cell] = [f"D{number + 1:02}"]
        for category, dishes in enumerate(_DISH_CATEGORIES):
            if category == number % len(_DISH_CATEGORIES):
                unrated_dish = int(draw_uniform() * len(dishes))
                row += [
                    None if dish == unrated_dish else 3.0 + int(draw_uniform() ** 0.5 * 3)
                    for dish in range(len(dishes))
                ]
            else:
                row += [1.0 + int(draw_uniform() ** 2 * 3) if draw_uniform() < 0.25 else None for _ in dishes]
        table.append(row)
    return table


def build_review_rows(lang: str) -> list[list[Cell]]:
    """Return phone reviews on three topics: battery, camera and delivery."""
    header: list[Cell] = [Message("Order").translate(lang), Message("Review").translate(lang)]
    body: list[list[Cell]] = [[f"R{number:02}", review.translate(lang)] for number, review in enumerate(_REVIEWS, 1)]
    return [header, *body]
