"""Words that people ask with in place of one another. They widen a query, so the index never depends on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from memoryd.rules.text import analysis

# The terms that a text must all have to hold a word.
Phrase = tuple[str, ...]

_BUILT_IN = """
database db 数据库; configuration config settings 配置 设置; repository repo 仓库 代码库;
directory folder dir 目录 文件夹; documentation docs 文档; dependency deps 依赖; environment env 环境;
variable 变量; parameter argument 参数; deploy deployment 部署 上线; release publish 发布 发版;
build compile 构建 编译; install 安装; upgrade update 升级 更新; delete remove 删除 移除;
error exception 错误 报错 异常; failure fail 失败; bug defect 缺陷; fix repair 修复; crash 崩溃; test 测试;
cache 缓存; server host 服务器 主机; port 端口; branch 分支; commit 提交; merge 合并; log 日志; backup 备份;
password passwd 密码 口令; login signin 登录 登陆; authentication auth 认证 鉴权; permission 权限;
certificate cert 证书; timeout 超时; retry 重试; restart reboot 重启; rollback revert 回滚; migration 迁移;
production prod 生产 线上; staging 预发; version 版本; script 脚本; command 命令; proxy 代理; container 容器;
queue 队列; index 索引; api endpoint 接口; frontend 前端; backend 后端; performance 性能;
slow sluggish 缓慢 卡顿; memory ram 内存; disk 磁盘 硬盘; network 网络; editor 编辑器; indent indentation 缩进;
comment 注释; language 语言; timezone 时区; kubernetes k8s; postgresql postgres; javascript js; typescript ts;
pr pull_request; prefer preference favorite favourite 喜欢 偏好 喜爱; dislike hate 讨厌; decide decision 决定;
reason cause 原因; problem issue 问题; method approach 方法 办法; plan 计划 打算; meeting 会议 开会;
deadline 截止; address 地址; email mail 邮箱 邮件; phone 电话 手机; name 名字 姓名; birthday 生日;
job career occupation 工作 职业; company employer 公司; colleague coworker teammate 同事; buy purchase 购买;
price cost 价格 费用; start begin 开始; finish complete 完成; photo picture 照片 图片; movie film 电影;
trip travel journey vacation 旅行 旅游; car vehicle 汽车; child kid 孩子 小孩; mother mom mum 妈妈 母亲;
father dad 爸爸 父亲; wife 妻子 老婆; husband 丈夫 老公; doctor physician 医生; sick ill illness 生病;
allergy allergic 过敏; happy glad 开心 高兴; afraid scared fear 害怕
"""


def alternatives(terms: Collection[str], own: tuple[tuple[str, ...], ...]) -> Iterator[tuple[Phrase, Phrase]]:
    """Each word among `terms` that has synonyms, with one of them."""
    table = _table(own)
    for term in terms:
        for phrase, others in table.get(term, ()):
            if all(each in terms for each in phrase):
                yield from ((phrase, other) for other in others if not all(each in terms for each in other))


@lru_cache(maxsize=2)
def _table(own: tuple[tuple[str, ...], ...]) -> dict[str, list[tuple[Phrase, list[Phrase]]]]:
    built_in = [[word.replace("_", " ") for word in group.split()] for group in _BUILT_IN.split(";")]
    table = defaultdict(list)
    for words in (*built_in, *own):
        phrases = list(dict.fromkeys(filter(None, map(analysis.key_terms, words))))
        for phrase in phrases:
            table[phrase[0]].append((phrase, phrases))
    return table
