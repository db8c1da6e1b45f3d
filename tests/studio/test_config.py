import pytest

from morelike.errors import InputError
from morelike.studio.config import ConfigError, read_config
from morelike.studio.config_edit import choice_tag, new_config, with_choice
from morelike.studio.texts import TextField
from tests.support.configs import CONFIGS


@pytest.mark.parametrize("case", CONFIGS.values(), ids=CONFIGS)
def test_a_config_gives_its_classes_text_and_result(case):
    control = read_config(case.xml)
    assert list(control.choices) == case.labels
    assert control.text.read(case.data("a late parcel")) == "a late parcel"
    assert control.one_tick_completes == case.one_tick
    result = control.result([case.labels[1]])
    assert result["value"] == case.second_value
    assert control.labels([result]) == [case.labels[1]]


def test_a_shown_value_is_read_as_its_alias():
    control = read_config(CONFIGS["alias"].xml)
    assert control.labels([{"from_name": "topic", "value": {"choices": ["Late delivery"]}}]) == ["late"]


@pytest.mark.parametrize(
    "entry", [{}, {"from_name": "topic"}, {"from_name": "topic", "value": "x"}, {"from_name": "x"}]
)
def test_a_result_of_another_shape_names_no_class(entry):
    assert read_config(CONFIGS["alias"].xml).labels([entry]) == []


TWO_CONTROLS = """<View><Text name="t" value="$text"/>
<Choices name="mood" toName="t"><Choice value="glad"/></Choices>
<Choices name="topic" toName="t"><Choice value="late"/></Choices></View>"""


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<View></View>", "shows no text"),
        (
            '<View><Image name="i" value="$i"/><Choices name="c" toName="i"><Choice value="a"/></Choices></View>',
            "no text",
        ),
        (
            '<View><Text name="t" value="$t"/><Labels name="l" toName="t"><Label value="a"/></Labels></View>',
            "no classes",
        ),
        ('<View><Text name="t" value="$t"/><Choices name="c" toName="t" value="$options"/></View>', "no classes"),
        (TWO_CONTROLS, r"--control\): mood, topic"),
        (CONFIGS["alias"].xml.replace('value="$text"', 'value="$text" valueType="url"'), "from a URL"),
        ("<View><Text", "not valid XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>', "not valid XML"),
    ],
)
def test_an_unusable_config_names_its_fix(xml, message):
    with pytest.raises(ConfigError, match=message):
        read_config(xml)


def test_a_flag_picks_among_several_controls():
    assert list(read_config(TWO_CONTROLS, "topic").choices) == ["late"]
    with pytest.raises(ConfigError, match="one of: mood, topic"):
        read_config(TWO_CONTROLS, "nope")


@pytest.mark.parametrize(
    ("value", "data", "text"),
    [
        ("$text", {"text": 7}, "7"),
        ("$text", {"text": 0}, "0"),
        ("$text", {"text": None}, ""),
        ("$text", {"other": "x"}, ""),
        ("$text", {"$undefined$": "a line"}, "a line"),
        ("$text", {"text": "/data/upload/3/ab-notes.txt"}, ""),
        ("$text", {"text": "costs $text"}, "costs $text"),
        ("$mail.body", {"mail": {"body": "hello"}}, "hello"),
        ("$turns[1]", {"turns": ["a", "b"]}, "b"),
        ("$subject: $body", {"subject": "Hi", "body": "there"}, "Hi: there"),
    ],
)
def test_the_text_of_a_task(value, data, text):
    assert TextField("t", "text", value).read(data) == text


def test_markup_is_not_text():
    html = "<style>p {}</style><p>Un<b>paid</b> &amp; late</p><p>again</p><script>x()</script>"
    assert TextField("t", "hypertext", "$text").read({"text": html}) == "Unpaid & late again"


@pytest.mark.parametrize("case", CONFIGS.values(), ids=CONFIGS)
@pytest.mark.parametrize("name", ["返金", 'a "b" <c> & d', "$5 fee"])
def test_adding_a_class_inserts_one_choice_and_keeps_every_other_byte(case, name):
    control = read_config(case.xml)
    edited = with_choice(case.xml, control.name, name)
    assert list(read_config(edited).choices) == [*case.labels, name]
    start = edited.index(tag := choice_tag(name))
    assert "".join((edited[:start] + edited[start + len(tag) :]).split()) == "".join(case.xml.split())


@pytest.mark.parametrize("name", ["LATE", "late delivery", " ", "two\nlines"])
def test_a_taken_or_unusable_name_is_refused(name):
    with pytest.raises(InputError):
        with_choice(CONFIGS["alias"].xml, "topic", name)


def test_a_new_config_holds_the_classes():
    control = read_config(new_config(["a & b", "other"], exclusive=False))
    assert (list(control.choices), control.exclusive) == (["a & b", "other"], False)
