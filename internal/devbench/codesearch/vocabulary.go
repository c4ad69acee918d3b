package codesearch

import (
	"slices"
	"strings"
)

// The lists are constants, read only for the few words of a query, so they cost nothing at start-up.

// questionWords say nothing about the code that is wanted.
const questionWords = " a about am an and any are as at be been being but by can could did do does doing done for from had has have" +
	" here how i if in into is it its itself me might my of on one or our please s shall should so some something such t tell than that" +
	" the their them then there these they this those to us was we were what whats when where whether which while who whose why" +
	" will with would you your many much exactly actually also just each during defined declared located definition declaration" +
	" may must cite codebase repo somewhere responsible happens happen " +
	" часто долго раз можно может нужно ровно именно стоит указан указана указано а без бы был была были было быть в во вот все где да для до его ее если есть же за зачем и из или их к как какая какие каким" +
	" каких какое какой каком какую каков какова каково когда кто ли мне на найди найти находится не но о об он она они оно от по" +
	" покажи почему при с сколько со та там то тут у чем чему через что чтобы эта эти это этом этот этой определен определена" +
	" определено определены определяется объявлен объявлена задан задана задано заданы задается используется равен равна равно" +
	" коде проекте файле происходит отвечает "

// faintWords frame a question more often than they name its subject, but are also found in names.
const faintWords = " function func def fn method class struct type interface constant const variable var field option setting" +
	" value set get use used call return make code file line project package module library implement implementation" +
	" configure define find give take long often before after until between without not no up out off over all only number" +
	" allow come go golang python javascript typescript java rust numeric turn keep mean same other certain decide perform" +
	" handle specify contain hold represent raise throw exception way name show run new per seconds too "

// genericWords qualify a subject and cannot be one.
const genericWords = " default maximum max minimum min limit size length timeout time count interval port error most largest "

// abbreviations are groups of spellings of one word.
const abbreviations = `maximum max|minimum min|connection conn|configuration config conf cfg|error err|message msg|request req|
response resp|buffer buf|length len|number num|directory dir folder|environment env|argument arg|parameter param|
initialize initialise initial init|authentication authenticate auth|authorization authorize auth|certificate cert|
database db|address addr|attribute attr|context ctx|command cmd|string str|integer int|character char|temporary temp tmp|
source src|destination dest dst|transaction tx txn|statement stmt|header hdr|password passwd pwd|package pkg|index idx|
dictionary dict|object obj|reference ref|pointer ptr|previous prev|current cur curr|information info|identifier id ident|
executable exe|execute exec|allocate alloc|synchronize sync|asynchronous async|regex regexp|library lib|option opt|
specification spec|statistics stats|sequence seq|position pos|extension ext|descriptor fd|duplicate dup|delete del|
warning warn|calculate calc|generate gen|convert conv|compare cmp|version ver|signature sig|socket sock|protocol proto|
application app|repository repo|dependency dep|document doc|expression expr|frequency freq|millisecond ms msec millis|
second sec|separator sep|delimiter delim|iterator iter|property prop|variable var|value val|hexadecimal hex|format fmt|
receive recv|private priv|public pub|column col|timezone tz|child children|write written wrote|send sent|build built|
keep kept|find found|choose chosen|hide hidden|deep depth|wide width|valid validate|boolean bool|image img|count cnt`

// synonyms are groups of words that programmers use for one idea. A word may be in several.
const synonyms = `maximum limit cap most largest longest biggest highest upper threshold|minimum least smallest shortest lowest|
size length capacity large big bytes|timeout deadline wait|delay wait interval backoff sleep pause|interval period frequency often|
lifetime ttl expiry expire age valid retention|keep retain retention|main primary|finish complete done|
retry attempt try|create make new build generate construct|delete remove drop strip discard clear|
get fetch retrieve obtain lookup|find search lookup look locate|read load|write save store|parse decode unmarshal deserialize|
encode marshal serialize|check validate verify ensure assert test|error exception failure fail|start begin launch spawn|
stop close shutdown terminate kill end|send emit transmit write deliver|disable skip ignore off|reject disallow deny forbid refuse|
allow permit accept enable|convert transform translate|change set update modify|number count|default fallback|
show display print render format|add append insert register|copy clone duplicate|combine merge join together|split separate|
choose select pick|replace substitute expand|detect sniff guess|credential auth password|invalid bad malformed illegal|
missing absent|ask prompt|compute calculate|clean sanitize normalize canonical|decompress decode inflate|compress deflate|
escape quote|list table|run execute|unique distinct|url uri|email mail smtp|time timestamp date|entry item element|cancel abort`

// glossary gives the English for Chinese words and Russian stems of programming, since names are in English.
const glossary = `default 默认 默認 預設 缺省 умолчан дефолт|maximum 最大 最多 最长 最長 максим|minimum 最小 最少 миним|
limit 限制 上限 лимит огранич предел|timeout 超时 超時 逾時 таймаут тайм|size 大小 размер|length 长度 長度 длин|
number 数量 數量 次数 次數 个数 количеств числ|connection 连接 連接 連線 соединен подключен|request 请求 請求 запрос|
response 响应 響應 回應 ответ|error 错误 錯誤 异常 異常 ошибк исключен|retry 重试 重試 повтор попыт|parse 解析 разбир разбор парс|
buffer 缓冲 緩衝 буфер|cache 缓存 緩存 快取 кэш кеш|header 头部 標頭 请求头 заголов|port 端口 порт|server 服务器 伺服器 服务端 сервер|
client 客户端 客戶端 клиент|user 用户 用戶 使用者 пользовател|password 密码 密碼 парол|key 密钥 金鑰 ключ|token 令牌 токен|
certificate 证书 憑證 сертификат|configure 配置 设置 設定 設置 конфигур настр|model 模型 модел|log 日志 日誌 журнал|
queue 队列 佇列 очеред|thread 线程 執行緒 поток|process 进程 процесс|task 任务 任務 задач|path 路径 路徑 путь пути|
directory 目录 目錄 каталог директор папк|address 地址 位址 адрес|message 消息 訊息 сообщен|version 版本 верси|
database 数据库 資料庫|read 读取 讀取 чтен чита|write 写入 寫入 запис|send 发送 發送 отправ|create 创建 建立 生成 созда|
delete 删除 刪除 удал|check 检查 檢查 验证 驗證 校验 провер|close 关闭 關閉 закры|start 启动 啟動 запус|load 加载 載入 загру|
wait 等待 ждет ожидан|delay 延迟 延遲 задержк|interval 间隔 間隔 интервал|idle 空闲 閒置 простаив|redirect 重定向 перенаправ редирект|
proxy 代理 прокси|encode 编码 編碼 кодир|decode 解码 解碼 декодир|format 格式 формат|status 状态 狀態 статус|level 级别 уровен уровн|
time 时间 時間 врем|main 主要 主力 основн главн|pool 池 пул|session 会话 сесси|handshake 握手 рукопожат|depth 深度 глубин|
function 函数 函數 函式 функци|method 方法 метод|class 类 類別 класс|type 类型 類型 тип|struct 结构体 структур|
constant 常量 常數 констант|variable 变量 變數 переменн|field 字段 欄位 поле|value 值 значен|file 文件 檔案 файл|return 返回 возвращ|
lifetime 有效期 生命周期 寿命 срок жизн|expire 过期 過期 истек истеч|keep 保留 保持 храни хранен|save 保存 儲存 存储 сохран|
rotate 轮换 轮转 ротац|change 修改 更改 меня измен|update 更新 обнов|handle 处理 處理 обраб|call 调用 呼叫 вызов вызыв вызва|
open 打开 開啟 откры|stop 停止 остан|cancel 取消 отмен|receive 接收 получ|add 添加 добав|find 查找 搜索 поиск ищет|
convert 转换 轉換 преобраз|split 分割 拆分 раздел|merge 合并 合併 объедин|sort 排序 сортир|compress 压缩 壓縮 сжат сжим|
encrypt 加密 шифр зашифр|decrypt 解密 расшифр|signature 签名 簽名 подпис|authentication 认证 認證 鉴权 аутентиф авториз|
login 登录 登入 логин|permission 权限 權限 разрешен|register 注册 註冊 регистр|lock 锁 鎖 блокиров|event 事件 событ|
signal 信号 訊號 сигнал|socket 套接字 сокет|host 主机 主機 хост|network 网络 網路 сеть сети сетев|protocol 协议 協定 протокол|
body 请求体 正文 тело тела|line 一行 每行 строк|string 字符串 字串|byte 字节 位元組 байт|character 字符 字元 символ|block 块 блок|
frame 帧 кадр фрейм|window 窗口 окно окна|memory 内存 記憶體 памят|stack 栈 堆疊 стек|loop 循环 迴圈 цикл|worker 工作进程 воркер|
concurrent 并发 並發 одновремен параллел|name 名称 名稱 名字 имя имен назван|prefix 前缀 префикс|environment 环境 環境 окружен|
argument 参数 參數 аргумент параметр|command 命令 команд|backup 备份 備份 резервн|upload 上传 上傳|download 下载 下載 скачив|
email 邮件 郵件 почт письм|template 模板 шаблон|route 路由 маршрут|channel 通道 渠道 канал|tool 工具 инструмент|plugin 插件 плагин|
agent 智能体 агент|gateway 网关 閘道 шлюз|transaction 事务 транзакц|index 索引 индекс|page 页面 分页 страниц|date 日期 дата даты|
threshold 阈值 порог|capacity 容量 емкост|enable 启用 啟用 включ|disable 禁用 отключ|empty 为空 пуст|temporary 临时 臨時 временн|
cookie куки|debug 调试 отлад|slow 慢 медлен|callback 回调 колбэк|listen 监听 監聽 слуша|fallback 备用 備用 запасн`

// chineseQuestionWords split a sentence, which has no spaces, into the stretches that matter.
const chineseQuestionWords = " 在哪里 在哪裡 在哪儿 是多少 为什么 為什麼 哪里 哪裡 哪儿 哪个 哪個 哪些 哪一 什么 什麼 多少 多久 多大 多长时间 多长 怎么 怎麼 如何 是否 请问 請問" +
	" 定义 定義 这个 這個 那个 一个 一個 里面 裡面 代码 项目 專案 使用 用于 用来 负责 实现 實作 的 是 在 了 吗 嗎 呢 哪 和 被 把 里 裡 中 有 它 会 會 请 請 "

// groupMates returns the words that share a group of table with any of words.
func groupMates(table string, words []string) []string {
	var mates []string
	for group := range strings.SplitSeq(table, "|") {
		members := strings.Fields(group)
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(members, word) }) {
			mates = append(mates, members...)
		}
	}
	return mates
}

// translate returns the longest glossary entry that text starts with, and its English.
func translate(text string) (entry, english string) {
	for group := range strings.SplitSeq(glossary, "|") {
		members := strings.Fields(group)
		for _, member := range members[1:] {
			if len(member) > len(entry) && strings.HasPrefix(text, member) {
				entry, english = member, members[0]
			}
		}
	}
	return entry, english
}
