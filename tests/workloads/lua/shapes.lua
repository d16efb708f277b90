-- Usage: shapes.lua SECONDS [sleep|deep]
--
-- Spends that CPU time in each of many kinds of call, and prints what debug.traceback says of each, outermost first.
local seconds, mode = tonumber(arg[1]), arg[2]
local resumers = {}

local function describe(thread, level, names, lines)
  local text = debug.traceback(thread, nil, level):gsub("\n\t%(%.%.%.tail calls%.%.%.%)", "\n\t: in [tail calls]")
  for place, what in text:gmatch("\n\t(.-): in ([^\n]*)") do
    local name = what:match("'(.*)'") or what:gsub("<.*/", "<")
    if name ~= "?" then
      table.insert(names, 1, (what:find("^metamethod '[^_]") and "__" or "") .. name)
      table.insert(lines, 1, place:match(":(%d+)$") or "-")
    end
  end
end

local function spin()
  local names, lines = {}, {}
  describe(coroutine.running(), 2, names, lines)
  for i = #resumers, 1, -1 do describe(resumers[i], 0, names, lines) end
  table.remove(lines)
  print(table.concat(names, ";") .. "\t" .. table.concat(lines, " "))
  io.flush()
  if mode == "sleep" then os.execute("sleep " .. seconds) end
  local stop, sum = os.clock() + seconds, 0
  while mode ~= "sleep" and os.clock() < stop do
    for i = 1, 50000 do sum = sum + i end
  end
end

local function resume(thread)
  table.insert(resumers, (coroutine.running()))
  assert(coroutine.resume(thread))
  table.remove(resumers)
end

local Thing = {}
function Thing:method() spin() end
function Thing.field() spin() end
function global() spin() end
local function target() spin() end
local function jumps() return target() end
local function descend(depth) if depth > 0 then descend(depth - 1) else spin() end end
package.loaded.shapes = { exported = function() spin() end }

local function after_yield()
  pcall(function()
    coroutine.yield()
    table.sort({ 1, 2 }, function() spin() end)
    resume(coroutine.create(function() Thing.field() end))
  end)
end

local function all()
  Thing:method()
  global()
  jumps()
  local alias = require("shapes").exported
  alias()
  local magic = setmetatable({}, { __index = function() spin() end, __add = function() spin() end })
  local _ = magic.absent, magic + 1
  for _ in function() spin() end do end
  string.gsub("a", "a", function() spin() end)
  load("local spin = ... spin()", "=loaded")(spin)
  local thread = coroutine.create(after_yield)
  resume(thread)
  resume(thread)
  if call_back then call_back(function() Thing:method() end) end
end

if os.getenv("GATE") then io.open(os.getenv("GATE")):read() end
if mode == "deep" then
  descend(500)
  descend(2000)
elseif mode == "sleep" then
  resume(coroutine.create(function() Thing:method() end))
else
  all()
end
