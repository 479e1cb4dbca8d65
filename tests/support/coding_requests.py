"""Everyday requests to a coding agent. Model-written, not collected from people.

The relevance bar was tuned on those at even positions; the others are held out.
"""

_ONE_LINERS = """
fix the failing test
run the tests
commit this
push it to main
why is the build red?
add a dark mode toggle to the settings page
rename getUser to fetchUser everywhere
can you write a unit test for the date parser?
what does this function do?
revert the last change
update the README
bump the version and tag a release
remove the unused imports
the login button does nothing when I click it
make it faster
add type hints to utils.py
explain this regex
open a pull request
rebase onto main and resolve the conflicts
why does this return None?
split this file into smaller modules
add logging around the retry loop
convert this class component to hooks
is there a memory leak here?
write a Dockerfile for this service
set up GitHub Actions to run lint and tests on every push
the page is blank after the upgrade
add pagination to the orders endpoint
clean up the code
format everything
check the logs
start the dev server
install the dependencies
delete the old branch
review my changes
what changed since yesterday?
where is the config loaded?
add an index on users.email
write a migration that adds a created_at column
handle the empty list case
center the image on small screens
change the background color to light grey
move the helpers into their own package
how do I run this locally?
the tests pass on my machine but fail in CI
add a timeout to the HTTP client
cache the result for five minutes
sort the table by date, newest first
show me the diff
undo that
find all the places where we read environment variables
upgrade React to the latest version
this query takes ten seconds, can you find out why?
add error handling
create a new branch for this feature
squash the last three commits
document the public API
why is this test flaky?
mock the network calls in these tests
replace the print statements with a logger
support uploading several files at once
validate the email field before submitting the form
write a script that backs up the database every night
deploy to staging
roll back the deployment
the container keeps restarting
what's the difference between a process and a thread?
add a health check
increase the font size of the header
port this script from bash to Python
profile the startup time
list the open TODOs in this repo
we get a 502 from the gateway about once an hour
make the error message more helpful
add a --dry-run flag
stop the child process when the parent exits
store the session in a cookie instead of local storage
draw a diagram of the architecture
plan the work first, don't write any code yet
summarize what you did
add a loading spinner while the data is being fetched
is this change backwards compatible?
the dates are off by one day for people in other time zones
generate a client from the OpenAPI spec
reduce the bundle size
fix the typo in the title
share the state between the two components
group the results by month and plot them
train the model for ten more epochs and save the best checkpoint
add support for Windows paths
修复这个报错
跑一下测试
提交代码
帮我写一个单元测试
这个函数是干什么的？
把这段代码重构一下
为什么编译失败了？
加一个登录页面
删除没用的文件
更新一下文档
优化一下性能
看看日志里有什么错误
回滚到上一个版本
给这个接口加上分页
把变量名改成驼峰
数据库连接超时了，帮我排查一下
写个脚本批量重命名图片
页面在手机上显示不正常
解释一下这段正则表达式
合并到主分支
解决一下冲突
加点注释
这里有没有内存泄漏？
部署到测试环境
把按钮颜色改成蓝色
用户上传的文件大小限制在十兆以内
实现一个简单的缓存，过期时间五分钟
这个查询太慢了，能不能加个索引
检查一下有没有安全问题
升级所有依赖
新建一个分支
把配置改成从环境变量读取
列表为空的时候显示一个提示
导出的表格中文是乱码
支持按时间排序
这两种写法有什么区别？
总结一下今天的改动
启动服务
重新生成一遍
先给出方案，不要直接改代码
定时任务昨天晚上没有执行，查一下原因
把错误信息翻译成英文
增加一个搜索功能
程序运行一段时间以后就会卡住
项目的目录结构是怎样的？
帮我 review 一下这个 PR
npm install 报错了
把这个 class 改成 dataclass
给 API 加上 rate limit
docker build 太慢了，优化一下 Dockerfile
这个 bug 怎么复现？
CI 挂了，看下是哪个 job
用 pytest 写几个 edge case 的测试
把 callback 改成 async/await
git rebase 之后 commit 丢了怎么办
写一个 SQL 统计每天的新增用户
TypeScript 提示 Object is possibly undefined
把 README 翻译成中文
前端请求 /api/orders 返回 403
k8s 的 pod 一直 pending
加一个 feature flag 控制新首页
这个 useEffect 为什么执行了两次？
把 log level 改成 debug
Redis 的 key 要设置过期时间
merge 之前先跑一下 lint
""".strip().splitlines()

_LONGER = [
    "I want to add a new feature where people can save an item to a list of favorites and come back to it"
    " later. It should work without an account too. Start with the data model and show me before going on.",
    "Last week we moved the workers to a new queue and since then some jobs run twice. I think the visibility"
    " timeout is shorter than the longest job, but I am not sure. Can you look into it and add a test?",
    "The onboarding flow feels slow. Measure how long each step takes, write the numbers down in a table, and"
    " suggest the two or three changes that would help the most. Don't change the design.",
    "Our team is planning to split the monolith next year. Read through the code and tell me which parts are"
    " the most tightly coupled, and which one would be the easiest to pull out first.",
    "Write a command line tool that takes a folder of photos, reads the date from each, and moves them into"
    " one folder a month. It must never overwrite a file, and should print what it did at the end.",
    "A customer says that the total on the invoice is different from the one in the cart. It only happens with"
    " a discount code and more than one currency. Find the cause and fix it, with a regression test.",
    "我们的订单服务最近在高峰期经常超时，监控上看数据库的连接数被打满了。请先分析一下可能的原因，"
    "然后给出一个改动最小的方案，注意不要影响现有的接口。",
    "我想给后台增加一个权限管理模块，管理员可以创建角色，每个角色可以访问不同的页面。"
    "先设计一下表结构，确认以后再写代码，最后补上测试和文档。",
    "这个项目是三年前别人写的，现在没有人维护。帮我把主要的流程梳理一遍，说明每个模块的作用，"
    "以及哪些地方最容易出问题。",
    "把首页的图片改成懒加载，第一屏的内容要在两秒以内显示出来。改完以后用 Lighthouse 跑一下，"
    "对比前后的结果，写在 PR 的描述里。",
    'Traceback (most recent call last):\n  File "app/main.py", line 42, in <module>\n    run(config)\n'
    '  File "app/runner.py", line 17, in run\n    name = config["project"]["name"]\n'
    "KeyError: 'project'\nwhat is going wrong here?",
    "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree\nnpm ERR! Found: react@18.2.0\n"
    'npm ERR! Could not resolve dependency:\nnpm ERR! peer react@"^17.0.0" from old-widget@2.1.0\n怎么解决？',
    "simplify this:\n```python\ndef total(items):\n    result = 0\n    for item in items:\n"
    "        if item.active:\n            result = result + item.price * item.count\n    return result\n```",
    "```go\nfunc (s *Server) Close() error {\n\ts.mu.Lock()\n\tdefer s.mu.Unlock()\n\tclose(s.done)\n"
    "\treturn s.listener.Close()\n}\n```\n调用两次会 panic，帮我改一下",
    "".join(
        f"2024-03-{day:02} 10:15:{day:02} WARN pool: no free connection after {day}00 ms\n"
        for day in range(1, 29)
    )
    + "why does the pool run dry?",
    "these started failing today\n"
    + "".join(f"FAILED tests/test_cart.py::test_total[{n}] - assert {n} == {n + 1}\n" for n in range(40)),
    "error[E0502]: cannot borrow `names` as mutable because it is also borrowed as immutable\n"
    " --> src/main.rs:8:5\n  |\n7 |     let first = &names[0];\n8 |     names.push(other);\nfix it",
    "SELECT c.name, count(*)\nFROM customers c\nJOIN orders o ON o.customer_id = c.id\nWHERE o.year = 2023\n"
    "GROUP BY c.name\nORDER BY 2 DESC\n没有订单的客户也要显示出来",
]

REQUESTS = [*_ONE_LINERS, *_LONGER]
TUNED_ON, HELD_OUT = REQUESTS[::2], REQUESTS[1::2]
