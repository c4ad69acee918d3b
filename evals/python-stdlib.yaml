# Twenty questions about the asyncio package of Python 3.11's standard library.
# Model-labelled; each expected line was checked against Python 3.11.7.
#
#   DIR=$(python3.11 -c 'import asyncio; print(asyncio.__path__[0])')
#   spoor eval evals/python-stdlib.yaml --root "$DIR"
cases:
  - name: tls-handshake-wait
    ask: How long does asyncio wait for an SSL handshake by default, and where is that set?
    expect:
      verdict: verified
      cites: {path: constants.py, match: '^SSL_HANDSHAKE_TIMEOUT ='}
  - name: stream-buffer-limit
    ask: What is the default buffer limit of a stream reader?
    expect:
      verdict: verified
      cites: {path: streams.py, match: '^_DEFAULT_LIMIT ='}
  - name: accept-retry
    ask: How many seconds does a server wait before it retries accept()?
    expect:
      verdict: verified
      cites: {path: constants.py, match: '^ACCEPT_RETRY_DELAY ='}
  - name: slow-callback
    ask: After how long is a callback reported as slow in debug mode?
    expect:
      verdict: verified
      cites: {path: base_events.py, match: 'self\.slow_callback_duration = 0\.1'}
  - name: select-timeout
    ask: What is the longest timeout that is passed to select?
    expect:
      verdict: verified
      cites: {path: base_events.py, match: '^MAXIMUM_SELECT_TIMEOUT ='}
  - name: debug-frames
    ask: How many stack entries are captured in debug mode?
    expect:
      verdict: verified
      cites: {path: constants.py, match: '^DEBUG_STACK_DEPTH ='}
  - name: gather
    ask: Where is gather defined?
    expect:
      verdict: verified
      cites: {path: tasks.py, match: '^def gather\('}
  - name: task-group
    ask: Where is the TaskGroup class defined?
    expect:
      verdict: verified
      cites: {path: taskgroups.py, match: '^class TaskGroup'}
  - name: separate-thread
    ask: Which function runs a blocking function in a separate thread?
    expect:
      verdict: verified
      cites: {path: threads.py, match: '^async def to_thread\('}
  - name: protect-from-cancel
    ask: Which function protects a future from being cancelled?
    expect:
      verdict: verified
      cites: {path: tasks.py, match: '^def shield\('}
  - name: read-until
    ask: Which method reads from a stream until a separator is found?
    expect:
      verdict: verified
      cites: {path: streams.py, match: 'async def readuntil\('}
  - name: full-queue
    ask: Which exception is raised when an item is put into a full queue without waiting?
    expect:
      verdict: verified
      cites: {path: queues.py, match: '^class QueueFull|raise QueueFull'}
  - name: debug-variable
    ask: Which environment variable turns on debug mode, and where is it read?
    expect:
      verdict: verified
      cites: {path: coroutines.py, match: 'PYTHONASYNCIODEBUG'}
  - name: already-running
    ask: Where does the error "This event loop is already running" come from?
    expect:
      verdict: verified
      cites: {path: base_events.py, match: 'This event loop is already running'}
  - name: zh-ssl-shutdown
    ask: SSL shutdown 的默认超时时间是多少秒？在哪里设置的？
    expect:
      verdict: verified
      cites: {path: constants.py, match: '^SSL_SHUTDOWN_TIMEOUT ='}
  - name: zh-wait-for
    ask: wait_for 函数是在哪个文件里定义的？
    expect:
      verdict: verified
      cites: {path: tasks.py, match: '^async def wait_for\('}
  - name: ru-bounded-semaphore
    ask: Где определён класс BoundedSemaphore?
    expect:
      verdict: verified
      cites: {path: locks.py, match: '^class BoundedSemaphore'}
  - name: ru-sendfile-buffer
    ask: Какой размер буфера чтения используется в sendfile fallback?
    expect:
      verdict: verified
      cites: {path: constants.py, match: '^SENDFILE_FALLBACK_READBUFFER_SIZE ='}
  - name: absent-redis
    ask: Where is the Redis connection pool configured?
    expect:
      verdict: not_found
  - name: absent-websocket
    ask: Which function performs the WebSocket upgrade?
    expect:
      verdict: not_found
