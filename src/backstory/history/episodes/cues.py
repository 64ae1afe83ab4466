"""The turns of phrase, in English and Chinese, from which episodes are told: first the user's, then the agent's.

A cue is a piece of grammar with a class of words, such as a negation with a verb of work. It is never one project's
phrase. Chinese is written here in simplified characters, and also matches the traditional ones.
"""

import re

from backstory.core.patterns import lazy_pattern
from backstory.core.query import STOP_WORDS

_PAIRS = """继繼 续續 没沒 问問 题題 谢謝 确確 认認 开開 执執 并併並 测測 试試 码碼 动動 变變 复復 检檢 审審 实實 现現
计計 划畫劃 后後 帮幫 烦煩 这這 个個 样樣 当當 远遠 创創 吗嗎 请請 对對 来來 别別 还還 说說 会會 刚剛 销銷 滚滾 钮鈕
逻邏 辑輯 机機 为為 么麼 将將 给給 构構 写寫 优優 删刪 须須 标標 换換 让讓 无無 决決 处處 进進 验驗 证證 败敗 办辦
项項 骤驟 余餘 遗遺 报報 结結 过過 绿綠 关關 暂暫 亲親 启啟 选選 择擇 单單 调調 显顯 设設 务務 总總 运運 议議 范範
围圍 话話 迁遷 级級 补補 录錄 记記
错錯 误誤 编編 译譯 线線 种種 时時 阶階 态態 状狀 获獲 视視 经經 论論 搁擱 导導 诉訴"""
_BOTH_SCRIPTS = {ord(forms[0]): forms for forms in _PAIRS.split()}
_AS_CLASSES = {character: f"[{forms}]" for character, forms in _BOTH_SCRIPTS.items()}
_CLASS = re.compile(r"(?<!\\)(\[[^\]]*\])")


def _any(*patterns: str) -> re.Pattern[str]:
    """One pattern that matches any of these, in any case and either script. An apostrophe may be curly."""
    pieces = _CLASS.split("|".join(patterns))  # the odd ones are character classes
    both = "".join(piece.translate(_BOTH_SCRIPTS if at % 2 else _AS_CLASSES) for at, piece in enumerate(pieces))
    return lazy_pattern(both.replace("'", "['’]"), re.IGNORECASE)


# Words that name no subject. A prompt with only these is an approval or a chore.

_FILLER = """back resume sorry again ahead all already alright anything awesome both cheers continue cool correct done
else everything exactly exit fine first get go going good got great hello hey hi hmm just keep kindly last lets let
lgtm like ll look looks lot makes make maybe more need needs next nice no nope not now off ok okay one option out over
perfect please pls plz proceed quit re really right same see sense sounds start stuff sure take thank thanks thing
things think thx too try up use ve want way well works yea yeah yep yes yet yup carry pick left retry ones still"""
_ROUTINE = """finalize verify add address amend apply approve auto branch branches build change changes check checkout
checks ci clean cleanup code comment comments commit commits committed conflict conflicts create current diff draft
execute feedback fix fixes fmt force format formatting git gh implement implementation issue issues latest lint linter
linting main mainline master meaningful merge merged message new open origin plan proposed pr prs pull push pushed quick
rebase remote repo request rerun resolve review run separate ship simplify split squash stage staged state status step
steps task tasks test tests typecheck update work"""
NO_TOPIC = frozenset([*STOP_WORDS, *_FILLER.split(), *_ROUTINE.split()])
NO_TOPIC_IN_CHINESE = _any(
    "继续|可以|没问题|谢+|同意|确认|开始|执行|提交|推送|合并|分支|格式化|测试|代码|程式码|修改|改动|变更|修[复正]|检查",
    "审查|实[现作施]|计划|方案|一下|然后|帮[我忙]|麻烦|[这那][个些样]|目前|当前|现在|全部|所有|直接|按照?|远[程端]",
    "创建|建立|下一步|[好的了吧嗯啊哦呢吗请先再就都也把做跑对是行并和你我来去看到第一二三个]",
)

# What a prompt asks for

# It comes before the request, and a goal reads better without it.
PLEASANTRY = _any(
    r"^(?:(?:ok(?:ay)?|yes|yeah|yep|so|now|next|and|then|also|great|good|cool|nice|thanks|alright|maybe|basically"
    r"|essentially|(?:hi|hey|hello)(?: there(?! (?:is|are|was|were)\b|'))?"
    r"|please|pls|just|(?:can|could|would|will) (?:you|we|u)|let'?s|help me(?: to)?|go ahead and"
    r"|i(?:'?d| would) like (?:you )?to|i (?:want|need) (?:you )?to|we (?:need to|want to|should))\b(?![-/])[\s,.!]*"
    r"|(?:好的?[，,]|请(?!求)你?|麻烦你?|你?(?:可以|能不能)帮我|你?帮[我忙]|我(?:想要?|希望)|接下来|另外|你先)[\s，,]*)+"
)
# An opening clause that sets the scene. The request comes after its comma.
LEAD_IN = _any(
    r"^(?:while|based on|before|after|once|since|given|now that|as (?:discussed|you|part of)|following|according to)\b"
    r"[^,]{0,160}(?:, | (?=(?:can|could|would) you ))",
    r"^(?:根据|基于|按照|既然|因为)[^，]{0,60}，(?:所以)?",
)
# A long request can be cut here and still say what is wanted.
AFTERTHOUGHT = _any(
    r",? (?:because|since|so that|so (?:we|i|it)|instead of|rather than|which|but|if) ", r", | - |[，；]"
)
OPENS_WITH_CONDITION = _any(r"(?:when(?:ever)?|if)\b|当|如果")  # so its first clause alone says nothing
# It makes sense only as an answer to the turn before.
REACTS = _any(
    r"\W*(?:no|nope|not|don'?t|do not|never|but|still|wait|stop|actually|hmm+|instead|rather|only|also|and|same"
    r"|yes|yeah|yep|y|sure|agreed|it|it'?s|that|that'?s|they|those|should|skip|keep|i meant?|i said|why did you"
    r"|you (?:didn'?t|did not|forgot|missed|should))\b(?![-/])",
    r"\W*(?:this (?:is|was|does|did|one|should|still)|make (?:it|that|them)\b|\d+[.):])",
    r"\W*(?:不[对是要用行]|别|还[是有]|仍然|依然|但是?|可是|等等|对[，,]|是的|我是说|改成|这样|先?只)",
    r".{0,80}(?:\b(?:still (?:fail|not|does|get|see|broken|the same)\w*|as well|accordingly)|还是[不没会有]|就好)",
)
POINTS_BACK = _any(r"\b(?:it|this|that|them|these|those|again|above)\b", r"[这那][个些样]|上面|刚[才刚]")
# It sends the agent to the subject, and does not name it.
POINTS_AT = _any(r"(?:(?:take|have) a )?look\b|review\b|check\b|read\b|this\b|@|看")
GOES_ON = _any(
    r"\W*(?:(?:ok(?:ay)?|yes|please|now)\W+)*(?:continue|resume|proceed|carry on|go on|keep going|pick (?:it )?up)"
    r"(?: (?:please|(?:from )?where (?:we|you|i) (?:left off|stopped)|(?:with )?the (?:work|task)(?: above)?))*\W*",
    r"\W*请?(?:继续|接着做)吧?\W*",
)
ASKS = _any(
    r"(?:whats?|why|how|where|when|which|who|is|are|does|did|do (?:we|you|i)|should|would|isn|aren)\b",
    r".*(?:为什么|是什么|怎么|如何|是否)",
)
INSTRUCTS = _any(
    r"(?:add|adjust|allow|analy[sz]e|audit|build|bump|change|clean up|consolidate|convert|create|debug|delete|design"
    r"|disable|document|drop|enable|ensure|expose|extend|extract|find|fix|generate|get rid of|handle|hide|implement"
    r"|improve|integrate|introduce|investigate|make|migrate|modify|move|optimi[sz]e|port|prevent|reduce|refactor|release"
    r"|remove|rename|replace|research|rewrite|set up|show|simplify|speed up|split|support|switch|translate|update"
    r"|upgrade|write) ",
    r"[把将给为]|新增|添加|增加|加[上入一个]|修[复改正]|实[现作]|重[构写]|优化|[移删]除|更新|支[持援]|调整|迁移|升级",
    r"排查|设计|分析",
)
OPENS_WITH_CHORE = _any(
    r"(?:git|gh) |(?:commit|push|pull|rebase|amend|squash)\b(?! (?:hook|notif|request|message))",
    r"(?:create|open|make|raise|do) (?:a|the) (?:new |draft )?(?:pr|pull request|commit)\b",
    r"(?:approve and )?merge (?:it|th\w+ (?:pr|pull request|branch))\b",
    r"(?:fix|resolve) (?:the )?(?:merge )?conflicts?\b|merge (?:in )?(?:main|master)\b",
    r"提交(?:一下|代|并|到)|推送到",
)
# A commit that tidies up after the work, and so does not name it.
TIDIES = _any(r"^(?:chore|style|lint|wip|merge|bump)\b|\b(?:lint|formatting|typos?|whitespace)\)?$")
HANDS_IN = _any(r"\b(?:commit|merge)\b.{0,60}(?:and|&|then) push\b")
# A program that drives an agent sends the same long opening to every session, so that opening names none.
GIVES_ROLE = _any(r"\b(?:you(?: are|'re) (?:\w+, )?(?:an?|the) |your (?:name|role) is |act as an? )", r"你是一[个位名]")
CONSTRAINS = _any(
    r"\b(?:never|always|must|shouldn'?t|should (?:not|only|have no)|no need|rather (?:not|than)|prefer|instead of"
    r"|without|only (?:if|when|the|use|do)|after each|make sure)\b",
    r"(?<!\bi )\b(?:don'?t|do not)\b(?! (?:know|see|think))|^(?:only|keep|use|no) ",
    r"不要|不能|不用|不准|别[用改动加]|必须|一定要|只[要用能需做改]|就好|保持|一律|每次",
)

COMPLAINS = _any(
    r"\b(?:fail\w*|broken|errors?|crash\w*|stuck|(?:does|do|did|is|can)(?: not|n?'?t) (?:work|open|show|see))\b",
    r"失败|报错|不行|没有?[用效]|看不到",
)
GO_AHEAD = _any(r"\W*(?:\w+\W+){0,2}(?:go ahead|go for it|sounds (?:good|great)|push|commit)\b")

# An order to take work back, and not talk of a feature that undoes things.
UNDO = _any(
    r"(?:^|[,.;:!?—-]\s*|\b(?:please|pls|just|you|we|let'?s|and|so|then|ok|okay|no|now|actually|should|better) )"
    r"(?:revert|undo|roll ?back|back out|(?:roll|put|change|switch|take) (?:it|that|this|them|everything) back"
    r"|go back to (?:the |how |what )|(?:discard|scrap|throw away) (?:it|that|this|all|everything|th\w+ changes?))"
    r"\b(?! (?:button|stack|history|feature|support|command|is|does|doesn|should|fails|logic|script|to using)\b)",
    r"(?<![不别要需用持加现])(?:撤[销回]|还原|回[滚退]|改回|恢复[原到成])(?!功能|按钮|逻辑|机制|操作)",
)
UNDO_ALL = _any(r"\b(?:everything|all (?:of )?(?:it|th\w+|your|changes)|it all)\b", r"全部|所有|都")
AND_REPLACE = _any(r"\binstead\b|\b(?:and|then) (?:use|do|try|add|make|implement)\b", r"[改换][用成]")

# The headings of plans, and of the summaries that agents write when they compact a conversation

PLAN_LABEL = _any(r"^(?:(?:implementation )?plan|(?:实[施作现])?计划)\s*[:：—–-]\s*")
HEADING_OF_ANY_PLAN = _any(r"(?:implementation )?(?:plan|tasks?|steps|instructions|requirements)\W*")
PURPOSE = _any(r"#+ (?:context|summary|goals?|problem|overview|background|背景|目[标的]|问题|概述)")
SUMMARY_GOAL = _any(
    r"(?:primary request(?: and intent)?|(?:user'?s? |overall )?(?:goals?|objectives?)|主要请求.*|目标)"
)
SUMMARY_PENDING = _any(
    r"(?:pending|remaining|outstanding)(?: tasks| work)?|in progress|next steps|待[办处]理?(?:任务|事项)?|下一步"
)
REPORTED_SPEECH = _any(
    r"^(?:the )?user(?:'s (?:\w+ )?(?:request|goal|intent) (?:is|was)"
    r"|(?: has| had| \w+ly)? (?:asked|wants|wanted|requested))(?: me)?(?: to| for| that)?:? ",
    r"^(?:用户|使用者)(?:要求|希望|想要?)",
)
# The titles that agents give a session that opens with a greeting or a bare "go on".
STOCK_TITLE = _any(
    r"(?:new|untitled|coding|development|general) (?:session|chat|conversation|task)(?: - [\d:.TZ-]+)?|untitled",
    r"(?:\w+ )?greeting\b.*|(?:continue|resume|pick up)\b.{0,12}\b(?:previous|last|earlier|left off)\b.{0,16}",
    r"新(?:对话|会话)|继续.{0,4}(?:工作|任务|对话)|问候",
)

# What a reply says

# A sentence that only announces a report, or cheers.
STOCK = _any(
    r"\W*(?:(?:all |everything(?:'s| is) )?(?:done|good|set|clean|green)|perfect|great|excellent|ok(?:ay)?|summary"
    r"|pushed|fixed|committed"
    r"|(?:summary of |main |key |the )?changes(?: made)?|what (?:I )?(?:changed|did|was done)|verification|notes?"
    r"|status|findings|(?:here(?:'s| is| are)|let me|now let me) .{0,60}"
    r"|(?:good|great|nice) (?:catch|call|point|question|plan|idea)"
    r"|you(?:'re| are) (?:\w+ )?right|sounds good|understood"
    r"|.{0,30}\b(?:tests?|builds?|checks?|everything|all)\b.{0,20}\b(?:pass\w*|clean\w*|green)"
    r"|.{0,25}(?:摘要|总结|整理一下)[^，。]{0,12}|.{0,10}(?:完成|通过|好)了?)(?:, \w+)?\W*",
    r"[\u3400-\u9fff]{1,8}[！～!]\W*",
)
DONE_WORDS = _any(r"\b(?:applied|added|created|fixed|opened|updated|finished|complete[d]?|successfully)\b|完成|已")
CONCLUSION = _any(r"#+ \W*(?:verdict|conclusion|bottom line|tl;?dr|(?:short )?answer|root cause|(?:核心)?结论|根因)\W*")
NARRATES = _any(r"now (?!retry|you|it|the)|let me|I'll|I'm (?:going|now)|next,", r"现在让|接下来")
WAITS = _any(
    r"\b(?:waiting (?:on|for)(?! you)|standby|standing by|will (?:\w+ )?(?:continue|report)"
    r"|(?:is|are) (?:still )?running in)\b",
    r"等待|等.{0,12}(?:回[来报]|结果)",
)
ABOUT_TO_SHIP = _any(r"\b(?:commit|committing|amend|force-push|push (?:it|the|to))\b", r"提交")
GAVE_UP = _any(
    r"\b(?:I|we) (?:couldn't|could not|can't|cannot|(?:was|were|am) (?:unable|not able) to|failed to) "
    r"(?:fix|finish|get|implement|resolve|complete|make|reproduce)",
    r"(?:无法|[没未]能)(?:修|解决|完成|实)",
)
SAYS_UNDONE = _any(
    r"\b(?:reverted|undone|undid|rolled back|restored|discarded)\b", r"已.{0,6}(?:撤|还原|回[滚退]|改回)"
)
SAYS_NOT_UNDONE = _any(r"(?:\b(?:not|nothing|never)|n't)\b[^.]{0,20}\b(?:reverted|undone|rolled back|restored)\b")
ALL_WELL = _any(
    r"\b(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|verified|pre-?existing|unrelated|as expected)\b",
    r"通过|全绿|既有|无关",
)
STILL_FAILS = _any(r"still fail", r"[仍还].{0,2}失败")

# What a reply leaves open

_CLAUSE = r"(?:^|[,;:—(] ?|\b(?:but|so|and|(?:al)?though|because|note that) )"
_I_DID_NOT = (
    rf"{_CLAUSE}(?:I|we)(?:'ve| have| also| still| \w+ly)* "
    r"(?:did not|didn't|haven't|not|could not|couldn't|can't|cannot|(?:was|were)(?: not able|n't able| unable) to)"
    r"(?: yet| \w+ly| been able to| get to)* "
)
_IS_NOT = r"\b(?:is|are|was|were|has|have|could)(?: still)?(?: not|n't)(?: yet| been| be| \w+ly)* "
_WORK = r"(?:implement|finish|complet|fix|resolv|address|wire|hooked|migrat|ported|deploy|done|started)"
_CHECK = r"(?:(?:re-?)?(?:run|test|verif)|validat|exercis|confirm|reproduc|tried)"
_NOUN = r"(?:work|items?|issues?|tasks?|steps?|gaps?|questions?|findings?|failures?|problems?|phases?|pieces?|things?)"

# Work that was set aside on purpose. It stays open until later work takes it up.
PUT_OFF = _any(
    r"\b(?:as|in|for|to|needs?|deserves?) an? (?:\w+ )?follow-?up\b(?! commit)|^\W*(?:\w+ )?follow-?ups?:",
    r"(?<!what )\b(?:is|are|was|were|been|I|we|I've|we've)(?: \w+ly)? (?:deferred|postponed|parked)\b",
    r"\b(?:deferred|postponed) (?:to|until|for)\b",
    r"\b(?:left|leave|leaving|saved?|kept)\b[^.]{0,60}\bfor (?:later|another|a (?:later|future|separate))\b",
    r"\b(?:left|leaving)\b[^.]{0,50}\b(?:un(?:addressed|fixed|resolved|implemented)|as (?:an? )?(?:todo|stub)s?)\b",
    r"\b(?:deliberately|intentionally|purposely) left (?:open|undone)\b",
    r"\b(?:I|we)(?:'ll| will)\b[^.]{0,80}\b(?:later|next time|tomorrow)\b",
    r"\bin a (?:later|future) (?:pr|session|change|pass|iteration|phase)\b",
    r"\b(?:worth|needs?|should be) (?:an? )?(?:\w+ ){0,2}(?:separately|later|separate (?:look|fix|pr|issue|ticket))\b",
    r"\bout.of.scope (?:piece|item|part|for now)\b",
    r"\b(?:added|created|filed|opened|captured|logged) (?:\w+ ){0,2}"
    r"(?:(?:todos?|tickets?) (?:for|to|about)|follow-?up (?:\w+ )?(?:issue|ticket))\b",
    r"^\W*(?:\w+ )?todos?\b[^.]{0,50}\b(?:added|created|committed|captured|logged|saved)\b|^new todo\b",
    r"\b(?:filed|tracked) (?:as|in) (?:issue )?#\d",
    r"延后(?:处理|[到再吧了])|先延后|后续跟进|留[到待给作](?:之后|以后|下次|后续)|(?:之后|以后|下次|后续|稍后)再",
    r"[先暂]时?(?:不做|不处理|搁置)",
)
# How the work stands. It holds until the same files are worked on again.
UNFINISHED = _any(
    rf"(?:{_I_DID_NOT}|{_IS_NOT}){_WORK}",
    r"(?<!\bwas )(?<!\bwere )\bnot (?:implemented|wired)\b|\bcould not (?:be )?complete",
    r"\b(?:the|one) (?:\w+ )?remaining (?:[\w-]+ ){1,2}(?:is|are) (?:to|that)\b",
    r"\bnot yet\b|(?:\bnot|n't)\b[^.;]{0,60}\byet(?=[.,;)]|$| —)",
    r"\bstill (?:needs?|open|to (?:do|be)|missing|pending|outstanding|owed|ha(?:s|ve) to|un(?:done|resolved|fixed)"
    r"|(?:an? )?(?:stub|placeholder|todo))\b",
    r"\bremains? (?:to (?:do|be)|open|pending|outstanding|un(?:finished|resolved|fixed|addressed|implemented))\b",
    rf"\b(?:remaining|outstanding|open) {_NOUN}(?: (?:is|are)\b|:$)|\b{_NOUN} (?:still )?remains?(?=[.:,]|$)",
    rf"\bleft to do\b|\bwhat(?: remains|(?:'s| is) left)\b|\b{_NOUN} (?:left )?to (?:address|fix|resolve)\b",
    r"\bnext (?:\w+ )?steps? (?:is|are|would be|will be)\b|^TODO:",
    r"\b(?:phase|step|part|stage|task) [\w.]+ (?:is |comes )?next\b",
    r"\b(?:is|are|am|I'm|we're) (?:still |currently )?blocked (?:on|by|until)\b",
    r"\bonly partial(?:ly)? (?:done|fixed|implemented|addressed)\b",
    r"\bready (?:for|to) (?:be )?(?:implement|execut|plan)|\bplan (?:is )?parked\b",
    r"[还仍]需要?|(?:尚未|还没有?|还未|暂未)(?:[做修写加接]|实|完成|处理|开始|支[持援]|解决|部署)",
    r"未完成|未实[现作]|还[剩差]|^剩下?.{0,4}[个项件]|剩下.{0,12}(?:[没未待]|要做)|待(?:处理|实[现作]|修|补)|下一步[是要：]",
)
# The work was not tried, or a check fails. This also ends when a check passes.
UNPROVEN = _any(
    rf"(?:{_I_DID_NOT}|{_IS_NOT}){_CHECK}(?! into)",
    r"(?:^|[(:,—] ?|marked )not (?:tested|verified|run)\b",
    r"\b(?:is|are|remains?|still) (?:still )?un(?:tested|verified|checked)\b",
    r"\bstill (?:fail(?:s|ing)?|broken|red|aborts|crashes|hangs|times out|(?:does|do|will)(?: not|n't) "
    r"(?:work|pass|build|compile|complete|run|start))\b",
    r"\bstill (?:has|have|reports|shows|hits|throws)\b[^.]{0,70}\b(?:failures?|errors?|failing|timeouts?)\b",
    r"\b(?:needs?|requires?|awaits?|ready for|pending) (?:an? )?manual (?:\w+ )?(?:test|verif|check|QA)",
    r"(?:尚未|还没有?|还未|未经|没有?|无法|没办法|未能)(?:实际|实机|在.{1,12})?(?:验证|测试过|实测|跑过?测)",
    r"仍然?(?:失败|报错)|待(?:验证|测试)",
)
# A step that only the user can take.
LEFT_TO_USER = _any(
    r"\byou(?:'ll| will| still| also)+ (?:need|have) to\b",
    r"\byou (?:need to|must) (?!know|see|understand|be\b)",
    r"\b(?:needs?|has|have|must)(?: to)? be (?:\w+ )?(?:manually|by hand|by you)\b",
    r"\bneeds your (?:go-ahead|approval|sign-off|decision)\b|^(?:once|after) you\b[^,]{0,60}, I(?:'ll| will)\b",
    r"(?:需要|麻烦|请)你.{0,6}(?:手动|亲自|自[己行]|验|测|跑|执行|设|重启)|[需请]要?(?:手动|自行)",
)
# The agent cannot tell whether its change works, and asks the user to find out. Any answer ends that.
ASKS_TO_TRY = _any(
    r"^(?:\w+, )?(?:please |now |go ahead and )(?:re-?)?(?:try|run|test|verify|check|confirm|create|start|load)\b",
    r"^(?:\w+, )?(?:try (?:it |that |this )?(?:again|now)|try \w+ing\b|retry\b|give it a (?:try|go|shot))",
    r"^(?:re-?run|run|try|restart|reload)\b.{0,80}\b(?:you should (?:now )?see|paste|tell me)\b",
    r"\blet me know (?:if|whether) (?:it|that|this) (?:works|fixes|helps|resolves)\b",
    r"[请你再].{0,8}(?:[试测验]一?下|试试|试看看)",
)
# A question without whose answer the work cannot go on. An offer of more work is none.
ASKS_TO_CHOOSE = _any(
    r"\bwhich\b[^.?]{0,60}\b(?:do|would|should|shall) (?:you|I|we)\b[^.]*\?",
    r"\bbefore I (?:proceed|start|continue|go|implement|change)\b|\bhow (?:do|would) you (?:want|like)\b[^.]*\?",
    r"\b(?:can|could) you (?:share|paste|confirm|clarify|tell me|provide)\b|\bI need (?:you to|your|to know)\b",
    r"(?:[要选用挑做]|偏好)哪.{0,12}[？?]|请你?(?:确认|选择|提供|告诉)",
)

_KIND = r"(?:(?:suggested|recommended|known|still|intentionally|deliberately|explicitly|other|one|two|three) )*"
_ASIDE = r"\s*(?:\([^)]*\)|（[^）]*）)?"
PUT_OFF_HEADING = _any(
    rf"\W*{_KIND}(?:deferred|postponed|follow-?ups?|(?:left|noted|saved) for later|future work)"
    rf"(?: {_NOUN}| (?:to|for) .{{1,30}})?{_ASIDE}",
    rf"\W*(?:后续(?:工作|事项|跟进)|延后(?:处理|项目?)?|遗留问题){_ASIDE}",
)
UNFINISHED_HEADING = _any(
    rf"\W*{_KIND}(?:next (?:steps?|up)|up next|to-?dos?"
    rf"|(?:remaining|outstanding|open|pending|unresolved)(?: \w+)??(?: {_NOUN})?"
    r"|(?:remaining|left|to-?do) for you"
    r"|(?:what(?:'s| is| was) )?not (?:yet )?(?:done|implemented|addressed|fixed|tested|verified|run)(?: yet)?"
    r"|(?:still|left) to do|what(?:'s| is) (?:left|next|missing)|what remains|known (?:issues?|gaps?)|blockers?|blocked"
    r"|what I (?:did not|didn't|could not|couldn't) do|what you (?:\w+ )?need to do|actions? (?:needed|required)"
    rf"|(?:manual|required) steps?(?: \w+)?|before (?:merging|deploying|you \w+)){_ASIDE}",
    r"\W*(?:下一步|接下来|后续(?:步骤)?|待(?:办|处理|确认|验证)(?:事项)?|[尚还]?未(?:完成|处理|验证|解决)(?:事?项目?)?"
    rf"|剩[余下]的?(?:工作|问题|任务)?|已知(?:问题|未解).{{0,8}}){_ASIDE}",
)

LOOKS_AHEAD = _any(r"\bnext\b|\bready\b|下一步|接下")  # any later work overtakes such a step
REFERS_BACK = _any(r"(?:this|that|it|these|those|they|both)\b|这")

# Wording that has one of those cues, and yet leaves nothing open
NOTHING_LEFT = _any(
    r"\b(?:no|nothing|none|zero|without)\b(?:\W+\w+){0,3}\W+"
    r"(?:left|remain|follow|open|outstanding|pending|still|deferred|needed|todo)",
    r"^\W*(?:none|nothing|n/a|no (?:further|more|other))\b|\b(?:not|n't) needed\b|\bno need\b",
    r"^\W*(?:无(?!法)|空\W*$)|[没无]有?.{0,6}(?:剩|待|未完成|遗留|需手动)|不需要|无需",
)
OFFERS = _any(
    r"\b(?:want me to|would you like|shall I|should I|let me know|say the word|happy to|I can\b(?!'| ?not)"
    r"|optional(?:ly)?|if you(?: want| like| prefer|'d))\b",
    r"要不要|需要我|要我|要[^，。]{0,8}吗",
)
EXPLAINS_USE = _any(r"(?:to|you can|the|this|I)\b")  # prose under "Next steps" that is no step
LISTS_OPTION = _any(r"(?:skip|leave|defer|keep|option \w)\b")  # as the agent would do, if the user chose it
SUPPOSES = _any(r"\b(?:if|unless|could|might)\b(?! not|n't)|[?？]$", r"如果|若|可以")
# It tells of the fault that was mended, or of what the code does in some case.
DESCRIBES = _any(
    r"\b(?:previously|originally|used to|no longer|but now|root cause|the (?:bug|problem|issue|cause) was)\b|^before:",
    r"\b(?:when|whenever|while|if|unless|that|which|whose|where|until)\b[^,;—]{0,50}(?:\bnot|n't|\bstill)\b(?! need)",
    r"^(?:add|fix|remov|updat|chang|replac|handl|implement|resolv)ed\b(?!.*(?:\bbut\b|[;—]))",
    r"原本|之前|根因|导致|[当若].{0,20}时",
)
# Whether work is committed or pushed is in git, where it stays true.
ABOUT_GIT = _any(
    r"\b(?:(?:un)?(?:committed|pushed|staged|merged)|untracked|(?:to|not|a|needs?) (?:force-)?(?:commit|push|merge))\b",
    r"提交|推送",
)
