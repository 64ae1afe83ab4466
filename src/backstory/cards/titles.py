"""Telling what a card says from the template that it is written in, and taking a title from the former."""

import re
from collections import Counter

from backstory.core.patterns import lazy_pattern
from backstory.core.text import one_line

_TITLE_CHARS = 80

# The words of section headings. A line of nothing else could stand above any lesson.
_LABEL_WORDS = """
    goal objective purpose aim task background context situation motivation overview summary tl dr tldr description
    problem issue symptom error bug question root cause analysis approach solution fix resolution workaround answer
    step action decision rationale reason outcome result impact consequence verification evidence status conclusion
    lesson learned learnt learning takeaway insight finding note tip gotcha rule detail example reference title
    untitled introduction statement key main next what why how when happened worked went wrong we i the and of to
"""
_CHINESE_LABELS = """
    目标 目的 任务 背景 上下文 场景 概述 概要 摘要 总结 小结 描述 说明 问题 现象 症状 错误 报错 根本 根因 原因 分析
    排查 思路 方法 方案 做法 办法 解决 修复 步骤 过程 决定 决策 理由 结果 效果 成果 影响 验证 结论 经验 教训 心得
    收获 要点 关键 注意 事项 备注 笔记 规则 示例 参考 标题 与 和 及
"""
_LABEL = lazy_pattern(rf"(?i)\b(?:{'|'.join(_LABEL_WORDS.split())})s?\b|{'|'.join(_CHINESE_LABELS.split())}")
_NUMBERING = lazy_pattern(r"^\W*(?:\d{1,2}|[一二三四五六七八九十])[.)、）](?!\d)")
_HEADING = lazy_pattern(r" {0,3}(#{1,6})\s+(.*)")
_LEAD_IN = lazy_pattern(r"(.{1,40}?)(?:(?::(?=[\s*_])|[：】])[*_]*|\*\*\s+[-–—])\s*(.*)")
_FENCE = lazy_pattern(r"\s*(```|~~~)")
_SHORT = lazy_pattern(r"\W*(?:[A-Za-z]+(?: [A-Za-z]+)?|[\u4e00-\u9fff]{1,4})\W*")


def is_label(text: str) -> bool:
    """Whether a title or a line names no subject, as `## 1. Goal`, `**Root cause:**` and `经验教训` do not."""
    return not re.search(r"\w", _LABEL.sub("", _NUMBERING.sub("", text.replace("_", " "))))


def title_from(body: str) -> str:
    """The first line that says something, or failing that the first line."""
    lines = own_lines(body) or [body.partition("\n")[0].lstrip("# ")]
    return one_line(lines[0], _TITLE_CHARS)


def own_lines(body: str) -> list[str]:
    """A body's lines without its template: section headings, labels that lead a line, rules and code fences."""
    lines = [line for line in body.splitlines() if not _FENCE.match(line)]
    levels = Counter(heading[1] for heading in map(_HEADING.match, lines) if heading)
    own = []
    for line in lines:
        heading, lead_in = _HEADING.match(line), _LEAD_IN.match(line)
        if heading and levels[heading[1]] > 1 and _SHORT.fullmatch(heading[2]):
            continue  # one of several short headings names a section, whatever its words
        text = lead_in[2] if lead_in and is_label(lead_in[1]) else line.lstrip("# ")
        if not is_label(text):
            own.append(text)
    return own
