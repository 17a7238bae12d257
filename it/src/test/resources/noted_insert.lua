-- For sysbench: inserts new ids, and notes the id and time of each insert that succeeds.

ffi.cdef [[
  typedef struct { long seconds; long micros; } wall_clock;
  int gettimeofday(wall_clock *, void *);
  int usleep(unsigned int);
]]

sysbench.cmdline.options = {
  notes = {"Each thread writes to this path, a dot and its number", ""},
  range = {"Which range of ids to use", 1},
  rest = {"Microseconds between two attempts of a thread", 5000},
}

function thread_init()
  driver = sysbench.sql.driver()
  notes = assert(io.open(sysbench.opt.notes .. "." .. sysbench.tid, "w"))
  notes:setvbuf("line")
  id = (sysbench.opt.range * 100 + sysbench.tid) * 1e9
  now = ffi.new("wall_clock")
end

local function insert()
  connection = connection or driver:connect()
  connection:query(string.format("INSERT INTO sysbench VALUES (%.0f)", id))
end

-- sysbench's own reconnection crashes with MariaDB's client library, so that is done here. An error
-- that it is told to ignore comes as a table, and keeps the connection.
function event()
  ffi.C.usleep(sysbench.opt.rest)
  id = id + 1
  local succeeded, failure = pcall(insert)
  if succeeded then
    ffi.C.gettimeofday(now, nil)
    notes:write(string.format("%.0f %d%06d\n", id, tonumber(now.seconds), tonumber(now.micros)))
  elseif connection and type(failure) ~= "table" then
    connection:disconnect()
    connection = nil
  end
end
