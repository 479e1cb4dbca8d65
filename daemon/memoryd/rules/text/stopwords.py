"""Function words, which match everything and so tell nothing."""

_ENGLISH = """
a about above after again all also am an and any are aren't as at be because been before being below between
both but by can can't cannot could couldn't did didn't do does doesn't doing don't during each few for from
further had hadn't has hasn't have haven't having he her here hers herself him himself his how i if in into is
isn't it its itself just me more most my myself no nor not of off on once only or other our ours ourselves out
over own same she should shouldn't so some such than that the their theirs them themselves then there these
they this those through to too under until up us very was wasn't we were weren't what when where which while
who whom whose why will with won't would wouldn't you your yours yourself yourselves
"""

_CHINESE = """
什么 怎么 怎样 么样 为什 如何 哪里 哪个 哪些 哪儿 多少 是不 不是 有没 没有 我们 你们 他们 她们 它们 我的 你的
他的 她的 这个 那个 这些 那些 这样 那样 一个 一下 一些 可以 就是 还是 但是 因为 所以 如果 然后 已经 请问 是什 是谁
"""

STOPWORDS = frozenset((_ENGLISH + _CHINESE).split())
STOP_CHARACTERS = frozenset(
    "的了是在和与及或也都就而着吗呢吧啊呀嘛哦么什怎哪谁几我你您他她它们这那个把被请之有"
)
