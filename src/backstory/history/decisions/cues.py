"""The turns of phrase, in English and Chinese, that mark a sentence as a rule, a refusal, a choice or a limit."""

import re

from backstory.core.patterns import lazy_pattern


def _any(*patterns: str) -> re.Pattern[str]:
    """One pattern that matches any of these, in any case. An apostrophe may be curly, or left out."""
    return lazy_pattern("|".join(patterns).replace("'", "['’]?"), re.IGNORECASE)


_SMALL_WORDS = r"(?:(?:ok(?:ay)?|no|yes|yeah|so|and|but|also|then|now|just|please|pls|actually|hmm+)\b[ ,]*)*"
_OPENING = rf"^{_SMALL_WORDS}"
_CLAUSE = rf"(?:^|[,;:.—] *| - ){_SMALL_WORDS}"
_CHINESE_CLAUSE = r"(?:^|[，,；;：:\s])(?:[请請你也就那但]|另外|所以|我[们們])*"
_EACH_STEP = r"\b(?:after|before) (?:each|every) (?:\w+ )?(?:step|phase|change|commit|push|edit|task|fix)"

# What the user says

STANDING = _any(
    r"\b(?:from (?:now|here) on|as a (?:general )?rule|don't ever|do not ever|never ever)\b",
    rf"{_CLAUSE}(?:going forward|in (?:the )?future,? (?:please|always|never|don't|do not|use|make sure))\b",
    r"\b(?:our|the|my) (?:rule|convention|policy) (?:here )?is\b",
    # An order, and not "never mind" or "always fails".
    rf"(?:{_CLAUSE}|{_OPENING}we )(?:always|never) (?!(?:mind|been|seen|got|had|has|have|saw|said|the|an?)\b)"
    r"(?!\w+(?:[^e]ed|[^s]s|ing)\b)\w",
    r"\b(?:we|you) (?:should|must|need to|have to) (?:always|never)\b",
    r"\b(?:must (?:always|never)|should never|(?:should|must) not\b.*\bever)\b",
    r"\b(?:make sure|remember|be sure) (?:to|you|we) (?:always|never)\b",
    rf"{_OPENING}(?:remember[:,]|next time,? (?!i\b|it\b)|stop (?:add|us|putt|writ|ask|creat|mak)ing\b)",
    rf"{_CLAUSE}(?:whenever|every time|any time) you\b",
    rf"{_OPENING}(?:commit|run|review|test|update|check)\b[^,]*{_EACH_STEP}",
    r"\bin this (?:repo|repository|project|codebase),? (?:we|always|never|use|don't)\b",
    r"\bwe (?:don't|do not|only) (?:use|allow|commit|push|merge)\b.*\b(?:here|in this (?:repo|project|codebase))",
    r"\bi (?:already |have |keep )?(?:told|telling) you,? (?:\w+ )?(?:to|not|never|always|don't|do not|we)\b",
    r"\b(?:how many times|(?:go|went|been) (?:through|over) this)\b",
    rf"{_CHINESE_CLAUSE}(?:以[后後]|今[后後]|往[后後]|[从從](?:今|[现現]在))(?!再|可|[会會有]|如果|也[许許])"
    r".{0,20}(?:都|要|[别別]|[请請]|用|不|[记記]得)",
    r"一律|永[远遠](?:不要|都要|[别別]|不能|不准)|千[万萬](?:不|[别別])|[严嚴]禁|不准(?![确確])|不[许許]",
    r"每次.{0,24}(?:都要|都得|必[须須]|[记記]得)|[说說][过過](?:多少|很多|好?[几幾])[次遍]",
    rf"{_CHINESE_CLAUSE}(?:[记記]住[，,：:]|[务務]必|[统統]一使?用|任何[时時]候)",
)
FORBIDS = _any(
    rf"(?:{_OPENING}|, (?:but|and) )(?:don't|do not|avoid)"
    r" (?!know|think|see|understand|get|have|worry|forget|remember|like|want|care|mind|need|bother|trust|really)\w",
    r"\bbetter not\b|\b(?:i|we) (?:don't|do not) want (?:you to|any)\b",
    rf"{_CHINESE_CLAUSE}(?:不要|[别別](?![的人名处處])|不可以|不得|禁止)",
)
# A ban on one of these is about how to work, and so outlasts the task.
PRACTICE = _any(
    r"\b(?:any|ever|force[- ]push|co-?author\w*|emojis?|em[- ]?dash\w*|reply|respond|dependenc\w+|mocks?|comments)\b",
    r"\b(?:secrets?|credentials|(?:to|on) (?:main|master|production|the server)|generated|by hand|manually)\b",
    r"任何|[注註][释釋解]|依[赖賴]|主分支|手[动動]|表情",
)
PREFERS = _any(
    rf"{_CLAUSE}(?:i|we) (?:generally |usually |always )?prefer\b", r"我(?:比[较較]|更)?(?:偏好|[习習][惯慣]用)"
)
FOR_NOW = _any(
    r"\b(?:yet|for now|right now|for the moment|this time|today|at the moment|until)\b",
    r"\b(?:for|in) this (?:one|task|pr|change|run|session|turn|step)\b",
    r"(?<![优優事首])先(?:不|[别別])|[暂暫][时時]|[这這]次|目前|今天",
)
# It holds the agent back from this one job.
NOT_NOW = _any(
    r"\b(?:don't|do not|never) (?:\w+ (?:or|and) )?(?:change|modify|edit|touch|write|implement|fix|make|do|run|apply)"
    r" (?:anything|(?:any )?(?:code |file )?(?:files?|code|changes?|edits?))\b(?! (?:in|under|outside|inside)\b)",
    r"\b(?:don't|do not) (?:assume|guess|speculate|make (?:any )?assumptions)\b",
    r"\b(?:don't|do not) (?:commit|push|merge|start|stop|ask)(?: (?:or|and) \w+)?(?: anything)?\W*$",
    r"不要(?:修?改|[动動]|[写寫])(?:任何)?(?:代[码碼]|程式|文件|[档檔]案)|不要(?:提交|推送)\W*$",
)
CHOOSES = _any(
    r"\b(?:let's|we'll|we will|i'd like to|i want to|we should) (?:still |just |also )?"
    r"(?:use|go with|switch to|stick (?:to|with)|stay (?:on|with)|keep (?!going)|standardi[sz]e|settle on)\b",
    rf"{_CLAUSE}(?:go with|stick (?:to|with)|use\b.*\b(?:instead|not)\b|instead of\b.*, )",
    r"\b(?:i|we)(?:'ve| have)? decided\b|\bafter all\b|\bchange (?:of|in) plans?\b|^correction\b",
    r"\bi(?:'d| would) (?:rather|prefer)\b|\b(?:is|are|was|that's|it's) (?:intentional|on purpose|by design)\b",
    r"\bshould (?:not|only|always|never)\b|\bshould\b.*\binstead of\b|^only\b.*\bshould\b|\bbut only if\b",
    r"^(?!(?:it|there|you|i|this|that|add)\b).*\b(?:must|has to|have to) (?:not |only |stay |be (?!an?\b|some))",
    r"\bi want \w+(?: \w+)? to (?:not|never|only)\b|\b(?:i|we) (?:don't|do not) want to \w+ any\b",
    r"改用|[换換]成|[决決]定(?:用|不|要|[采採])|[采採]用|就用|只支[援持]|[还還]是用|保留|不需要|不用[写寫做加]",
    r"不[应應][该該]|必[须須]|^(?!先).{6,}就好",
    r"\bshould\b.*[,!] +not (?:in|on|from|by|via|the|an?)\b",
    _EACH_STEP,
)
ALLOWS = _any(
    r"\b(?:you (?:can|may)|it's (?:ok|okay|fine) to|feel free to)\b.*\b(?:now|again|after all|from now on)\b",
    r"\b(?:forget|ignore|scratch|drop) (?:what i said|(?:that|the|my) (?:\w+ )?rule)\b",
    r"以[后後]可以|[现現]在可以.+了|不再需要",
)
REPLACES = _any(
    r"\b(?:instead|rather than|no longer|any ?more|after all|actually|changed? (?:of|in|my) (?:plans?|mind))\b",
    r"\b(?:correction|switch(?:ed)? to|from now on|going forward)\b|, not \w",
    r"改用|改成|[换換]成|不再|[还還]是用|以[后後]|而不是",
)
WHAT_IS_REPLACED = _any(r"(?:instead of|rather than|, not|no longer|而不是|不再|不要|[别別]) ?([^,.;，。；]+)")
WHAT_IS_FORBIDDEN = _any(
    rf"{_OPENING}(?:don't|do not|let's not) \w+ (.+?)(?= (?:as|because|since|if|unless|in|to|for|on)\b|[,;]|\.?$)",
    rf"{_CHINESE_CLAUSE}(?:不要|[别別])(?:加|用|做)([^，。；]+)",
)
NEGATES = _any(r"\b(?:never|not|don't|avoid|stop|no)\b|不|[别別]|禁")
OBJECTS = _any(
    r"\b(?:i|we) (?:really |just )?(?:don't|do not) (?:really )?(?:like|trust|want (?:that|this|it|the))\b",
    r"\bwe (?:don't|do not) (?:really )?(?:need|want) (?:that|this|it|an?|the)\b",
    r"\bnot sure (?:i like|we (?:need|want|should))|\bnot (?:a fan|worth (?:it|the)|what i (?:want|asked|meant))",
    r"(?:'s|\b(?:is|seems|feels|looks|sounds))(?: like| way| a bit| just| really)* (?:overkill|over-?engineer\w+|hacky"
    r"|too? (?:much|complex|complicated|brittle|risky|hacky|fragile)|a (?:hack|bad idea|(?:\w+ )?waste)|unnecessary)\b",
    rf"{_CLAUSE}(?:let's not|(?:don't|do not) do (?:that|this|it)|(?:scrap|shelve|abandon|ditch) \w)",
    rf"{_OPENING}it (?:should not|shouldn't|must not) (?!be (?:a problem|hard|needed)|matter|take)",
    rf"{_CLAUSE}i (?:wouldn't|would not) (?:do|add|use)\b|^no,? (?:don't|do not|not that)",
    r"\b(?:better|rather) not\b|\b(?:we|you) got? (?:this|that|it) wrong\b|\bwrong (?:approach|direction)\b",
    r"不太?喜[欢歡]|太(?:[复複][杂雜]|麻[烦煩]|危[险險]|[啰囉][嗦唆])|[过過]度[设設][计計]|[没沒]有?必要|(?<![计計运運])算了",
    r"不要[这這那][样樣么麼个個]|不是我想?要的|[这這][样樣]不(?:好|行|[对對])|放[弃棄]",
)
REMOVES = _any(
    rf"{_CLAUSE}(?:(?:can|could) (?:you|we) |let's )?(?:(?:remove|drop|take out)\b.*\b(?:again|since|because)\b"
    r"|remove (?:the |this |that )?implementation|get rid of|do away with|revert\b|roll back)",
    r"(?:拿掉|去掉|移除|[删刪]掉).*(?:因[为為]|不需要)",
)
SUGGESTS = _any(
    r"\b(?:(?:could|can|should|couldn't) we|why not|what if we|how about|i wonder if|would it (?:help|work))\b",
    r"能不能|可不可以|有[办辦]法|要不要|是不是可以",
)
OPENS_A_QUESTION = _any(
    rf"{_OPENING}(?:what|why|how|where|which|who|is|are|does|did (?!we not)|do (?:we|you|i)|should (?:we|i|it))\b",
    r"[为為]什[么麼]|是不是|要不要|怎[么麼]|[吗嗎呢]\W*$",
)
ASKS = _any(OPENS_A_QUESTION.pattern, r"[?？]\W*$")
# The agent's question is about how to run this one task, or about what happened.
ROUTINE_QUESTION = _any(
    r"\b(?:commit|push|branch|pr|pull request|proceed|continue|review|tdd|e2e|next|ready|reproduce|first|discuss)\b",
    r"\b(?:did|was|done|me to|autonomous|do you (?:see|have|believe)|(?:would you like|do you want) to (?:do|work))\b",
    r"\b(?:makes? sense|looks? (?:good|right)|check in|how would you like|should i (?:handle it|investigate))\b",
    r"\b(?:today|(?:for )?the day|this (?:session|run|loop)|work on|prioriti[sz]e|get started|execut\w+ mode)\b",
    r"今天|提交|分支|[顺順]序|[继繼][续續]|下一步|要跑|做什[么麼]|[进進]行",
)
# The answer settles nothing, or gives only the number of an option that is not quoted.
NO_ANSWER = _any(
    r"\b(?:you decide|up to you|depends?|not sure|don't know|no preference|proceed|explore|try again)\b",
    r"\b(?:not quite|let me)\b",
    r"^(?:.{0,25}\b(?:do|say|as|with|option) )?[1-9](?![\w.%-])(?! (?!and|but|as|too|or)[a-z])",
    r"你[决決]定|都可以|不[确確]定",
)
PICKS = _any(r"(?:\b(?:option|approach)|方案|[选選][项項]) ?([a-d1-5])(?![a-z0-9])")
# What follows was written by someone else.
RELAYS = _any(
    r"\b(?:feedback|comments?|review|message|question|said|says|wrote|writes|tweet|text|prompt|error|output|following)"
    r"(?: from \w+)?:(?:\s|$)",
    r"\[\d\d?:\d\d(?: ?[ap]m)?\]|(?:如下|以下|[说說]|[写寫]道|反[馈饋]|回[馈饋])[:：]",
)

# What the agent says

_BECAUSE = r"(?:\b(?:because|since|so|to avoid|to keep|to prevent|otherwise)\b| — |; )"
DELIBERATE = _any(
    rf"\b(?:intentional(?:ly)?|deliberately|on purpose|by design|(?:we|i) (?:decided|chose|opted))\b"
    rf".*{_BECAUSE}.{{15}}",
    r"^(?:design )?decision: |\bis the right trade|^[决決][定策][:：]",
    r"(?:刻意|故意|[决決]定(?:用|不|[采採]|保留)).*，.{8}",
)
# In a reply such a sentence is mostly advice. In a plan, a commit or a pull request it is what was done.
CONTRASTS = _any(
    r"\b(?:instead of|rather than)\b.*\b(?:because|since|to avoid|which would)\b", r"(?:而不是|而非).*(?:因[为為]|避免)"
)
ABANDONS = _any(
    r"(?:\b(?:we|i) (?:first |also |initially )?(?:tried|rejected|ruled out)|^(?:i |we )?reverted|^rejected:"
    rf"|\b(?:was|were) (?:considered|tried|ruled out|abandoned|shelved))\b.*(?:{_BECAUSE}|\bbut\b)",
    r"^\w+ing\b.*\bwould (?:fail|break|crash|deadlock|leak|corrupt)\b.*\b(?:because|since)\b",
    r"[试試][过過].*但|不[采採]用|(?:[还還]原|回[滚滾退]|[弃棄]用).*因[为為]",
)
LIMITS = _any(
    r"(?<!that )\b(?:doesn't|does not|(?:they|\w+s) do not) (?:support|allow|expose|permit)\b",
    r"(?<!that )\bonly (?:supports|allows)\b",
    r"\b(?:hard (?:limit|cap)|(?:limit|maximum|cap) (?:of|is)|allows at most|holds at most) (?:about )?~?\d",
    r"\b(?:rejects|cuts|kills|times out|breaks)\b.{0,50}\b(?:over|above|beyond|more than|larger than) ~?\d",
    r"\b(?:cannot|can't) (?!happen|be tested)\b.*\b(?:because|since)\b|\bsilently (?:ignores|truncates)\b",
    r"\b(?:will not|won't) (?:send|accept|load|run|work)\b.*\b(?:when|unless|without)\b",
    r"\b(?:you (?:don't|do not) have access|has no api)\b",
    r"不支[援持]|上限(?:是|[为為])|最多只?能|(?:[无無]法|[没沒]有?[办辦]法).*因[为為]|因[为為].*(?:[无無]法|[没沒]有?[办辦]法)",
)
# In a commit or a pull request, it tells what broke.
BROKE = _any(
    r"\b(?:was causing|caused|which causes?|would (?:cause|produce))\b.{0,60}"
    r"(?:error|crash|loop|leak|timeout|deadlock|hang|fail|corrupt|\boom\b)",
    r"\b(?:cannot|can't) (?:run|be used|be called|work) (?:in|inside|from|without|with)\b",
    r"(?:[导導]致|造成).{0,30}(?:崩[溃潰]|死[锁鎖]|失[败敗]|[泄洩]漏|超[时時]|[报報][错錯])",
)
DECLINES = _any(
    r"^(?:short answer: |honestly[,:] )?(?:no(?:[,.]| —)|not really|probably not|i (?:would not|wouldn't))",
    r"\btoo (?:brittle|fragile|risky)\b|\b(?:doesn't|does not|won't) help\b|\b(?:don't recommend|advise against)\b",
    r"^(?:不行|不建[议議]|不太行|[没沒][办辦]法|做不到)",
)
CHANGED = _any(r"\b(?:now|added|changed|replaced|switched|moved|introduced|requires?|uses)\b|改|加|[现現]在|已")
PROPOSES = _any(
    r"\b(?:i'd|i would|i (?:recommend|suggest|propose)|we (?:could|can)|want me to|my plan)\b|建[议議]|可以"
)
# The sentence guesses, asks, announces, or leans on the one before it.
UNSURE = _any(
    r"\b(?:if|might|may|maybe|probably|perhaps|whether|likely|should|let me|i'll|i'm|i would|want me)\b",
    r"[?？:：,]$",
    r"^\W*(?:this|that|it|they|these|those|both|which|but|and|so|also|honestly|short answer|confirm|everything)\b",
    r"如果|可能|也[许許]|是否|要不要|^[这這那它]",
)
# It is about the agent's own sitting, and not about the project.
HOUSEKEEPING = _any(
    r"\b(?:untracked|uncommitted|unstaged|staged|committed|pushed|stash\w*|working tree|worktree|sandbox|your|you)\b",
    r"\b(?:lint\w*|no-verify|rebase\w*|finding|review\w*|this (?:pr|branch|commit|session|turn)|i (?:can't|cannot))\b",
    r"\bi tried to (?:run|start|open|fetch|push|install)\b",
)
