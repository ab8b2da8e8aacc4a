"""The tables of the manual's tutorials."""

import math
import string

from xl_tsvd.data.samples.noise import NoiseGenerator
from xl_tsvd.datatypes import Cell
from xl_tsvd.i18n import Message

COST_HEADINGS = (Message("Unemployment (%)"), Message("PM2.5 (μg/m³)"))
GRAIN_HEADING = Message("Grain")
AGE_HEADING = Message("Age")
_RESPONSE_HEADING = Message("Response")

_REGION_COUNT = 24
# The baseline, economy slope, environment slope and noise scale of each indicator.
_INDICATORS = {
    Message("GDP per capita (thousands)"): (80.0, 18.0, 0.0, 7.0),
    Message("Income (thousands)"): (42.0, 8.0, 1.0, 3.5),
    Message("R&D spending (% of GDP)"): (2.2, 0.5, 0.0, 0.3),
    Message("Green space (%)"): (40.0, 1.0, 4.0, 1.8),
    Message("Waste recycled (%)"): (35.0, 2.0, 6.0, 3.0),
    COST_HEADINGS[0]: (4.5, -0.7, 0.0, 0.4),
    COST_HEADINGS[1]: (36.0, 0.0, -7.0, 3.0),
}

_QUESTIONNAIRE_RESPONSE_COUNT = 200
# The factor index and the loading of each item. Q8 is worded negatively.
_ITEMS = {
    Message("Q1 Clear lectures"): (0, 0.85),
    Message("Q2 Good examples"): (0, 0.8),
    Message("Q3 Useful feedback"): (0, 0.75),
    Message("Q4 Lively classes"): (0, 0.7),
    Message("Q5 Fair workload"): (1, 0.8),
    Message("Q6 Suitable pace"): (1, 0.75),
    Message("Q7 Fair deadlines"): (1, 0.75),
    Message("Q8 Too stressful"): (1, -0.7),
    Message("Q9 Quiet rooms"): (2, 0.75),
    Message("Q10 Good equipment"): (2, 0.8),
    Message("Q11 Good library"): (2, 0.7),
    Message("Q12 Fast network"): (2, 0.65),
}

_WAVELENGTHS = range(1100, 2501, 20)  # nm
_BANDS = ((1450, 60), (1730, 40), (1940, 55), (2100, 70), (2300, 45))  # the center and width of each, in nm
_BAND_HEIGHTS = {
    Message("Wheat"): (0.30, 0.08, 0.45, 0.36, 0.20),
    Message("Maize"): (0.30, 0.12, 0.45, 0.34, 0.25),
    Message("Rice"): (0.32, 0.07, 0.48, 0.41, 0.19),
}
_SPECTRA_PER_GRAIN = 15

_SURVEY_RESPONSE_COUNT = 150
_SEGMENT_AGES = (25, 40, 60)
_TYPICAL_ANSWER_PROBABILITY = 0.65
# Each question's answers, in the order of the segments for which they are typical.
_QUESTIONS = {
    Message("Drink"): (Message("Milk tea"), Message("Coffee"), Message("Leaf tea")),
    Message("Place"): (Message("Outdoors"), Message("Office"), Message("Home")),
    Message("Time of day"): (Message("Evening"), Message("Morning"), Message("Afternoon")),
    Message("Bought from"): (Message("Delivery app"), Message("Café"), Message("Market")),
    Message("Priority"): (Message("Taste"), Message("Convenience"), Message("Health")),
}


def build_region_rows(lang: str) -> list[list[Cell]]:
    """Return economic and environmental indicators of fictitious regions."""
    draw_noise = NoiseGenerator(3).draw_noise
    table: list[list[Cell]] = [[heading.translate(lang) for heading in (Message("Region"), *_INDICATORS)]]
    for letter in string.ascii_uppercase[:_REGION_COUNT]:
        economy, environment = draw_noise(), draw_noise()
        values = [
            round(baseline + economy * economy_slope + environment * environment_slope + noise * draw_noise(), 1)
            for baseline, economy_slope, environment_slope, noise in _INDICATORS.values()
        ]
        table.append([Message("Region {}").format(letter).translate(lang), *values])
    return table


def build_questionnaire_rows(lang: str) -> list[list[Cell]]:
    """Return a course evaluation on a scale of 1 to 5, with three factors: teaching, workload and facilities."""
    draw_noise = NoiseGenerator(5).draw_noise
    table: list[list[Cell]] = [[heading.translate(lang) for heading in (_RESPONSE_HEADING, *_ITEMS)]]
    for number in range(1, _QUESTIONNAIRE_RESPONSE_COUNT + 1):
        factors = [draw_noise() for _ in range(3)]
        scores = [
            loading * factors[index] + math.sqrt(1 - loading**2) * draw_noise() for index, loading in _ITEMS.values()
        ]
        table.append([f"R{number:03}", *(float(min(5, max(1, round(3.2 + 1.1 * score)))) for score in scores)])
    return table


def build_spectrum_rows(lang: str) -> list[list[Cell]]:
    """Return near-infrared absorbances of three flours. Each spectrum has a random gain and offset, as from scatter."""
    draw_noise = NoiseGenerator(9).draw_noise
    table: list[list[Cell]] = [
        [Message("Batch").translate(lang), GRAIN_HEADING.translate(lang), *map(str, _WAVELENGTHS)]
    ]
    for grain, mean_heights in _BAND_HEIGHTS.items():
        for _ in range(_SPECTRA_PER_GRAIN):
            heights = [height + 0.007 * draw_noise() for height in mean_heights]
            gain, offset = 1 + 0.12 * draw_noise(), 0.35 + 0.06 * draw_noise()
            values = [
                round(offset + gain * _compute_absorbance(wavelength, heights) + 0.001 * draw_noise(), 4)
                for wavelength in _WAVELENGTHS
            ]
            table.append([f"S{len(table):02}", grain.translate(lang), *values])
    return table


def build_survey_rows(lang: str) -> list[list[Cell]]:
    """Return categorical answers about drinks from three consumer segments, which differ in age."""
    generator = NoiseGenerator(13)
    table: list[list[Cell]] = [[heading.translate(lang) for heading in (_RESPONSE_HEADING, *_QUESTIONS, AGE_HEADING)]]
    for number in range(1, _SURVEY_RESPONSE_COUNT + 1):
        segment = int(generator.random() * len(_SEGMENT_AGES))
        row: list[Cell] = [f"R{number:03}"]
        for answers in _QUESTIONS.values():
            is_typical = generator.random() < _TYPICAL_ANSWER_PROBABILITY
            row.append(answers[segment if is_typical else int(generator.random() * len(answers))].translate(lang))
        table.append([*row, float(max(18, round(_SEGMENT_AGES[segment] + 6 * generator.draw_noise())))])
    return table


def _compute_absorbance(wavelength: int, heights: list[float]) -> float:
    return sum(
        height * math.exp(-(((wavelength - center) / width) ** 2) / 2)
        for height, (center, width) in zip(heights, _BANDS, strict=True)
    )
