# frozen_string_literal: true

# Usage: shapes.rb MODE SECONDS. Each mode has a profile that is known by construction.
require 'zlib'

$stdout.sync = true
WORKER = 'worker with a long name: café'

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def spin
  i = 0
  i += 1 while i < 20_000
end

def burn(seconds)
  deadline = cpu_time + seconds
  spin while cpu_time < deadline
end

module Shop
  module Taxed
    def ten(seconds)
      Integer('no number')
    rescue ArgumentError
      burn(seconds * 0.1)
    end
  end

  class Cart
    include Taxed

    def self.sixty(seconds)
      burn(seconds * 0.6)
    end

    def thirty(seconds)
      [1].each_index do
        'a'.each_char { burn(seconds * 0.3) }
      end
    end

    def round(seconds)
      Cart.sixty(seconds)
      thirty(seconds)
      ten(seconds)
    end
  end
end

def split(seconds)
  puts 'ready'
  rounds = (seconds / 0.1).ceil
  Shop::Cart.new.round(0.1) until (rounds -= 1).negative?
end

def forked(seconds)
  Array.new(2) { fork { split(seconds / 2) } }.each { Process.wait(_1) }
end

def squeeze(seconds)
  text = Random.new(1).bytes(1 << 16)
  deadline = cpu_time + seconds
  Zlib::Deflate.deflate(text) while cpu_time < deadline
end

def in_fiber(seconds) = burn(seconds)
def in_thread(seconds) = burn(seconds)

def apart(seconds)
  Fiber.new { in_fiber(seconds / 2) }.resume
  Thread.new do
    Thread.current.name = WORKER
    in_thread(seconds / 2)
    sleep 0.3
  end.join
end

def nap = sleep

def collect(seconds)
  kept = Array.new(300_000) { |i| [i.to_s] }
  Thread.new { nap }
  puts 'ready'
  deadline = cpu_time + seconds
  tidy while cpu_time < deadline
  kept.size
end

def tidy = GC.start

def contend(seconds)
  Thread.new { nap }
  threads = Array.new(3) { Thread.new { burn(seconds) } }
  puts 'ready'
  threads.each(&:join)
end

def descend(levels, seconds) = levels.zero? ? burn(seconds) : descend(levels - 1, seconds)
def deep(seconds) = descend(3000, seconds)

# Each method has the number of its caller, and is thrown away after one call.
def churn(seconds)
  deadline = cpu_time + seconds
  (0..).each do |n|
    Class.new { class_eval("def outer#{n} = inner#{n}\ndef inner#{n} = burn(0.001)") }.new.send("outer#{n}")
    GC.compact if n % 100 == 99
    break if cpu_time > deadline
  end
end

# Prints the frames that it then sleeps in. The padding takes a line beyond the first blocks of Ruby's index.
class_eval_source = "def padded\n#{"  cpu_time\n" * 400}  yield\n#{"  cpu_time\n" * 10}end"
Object.class_eval(class_eval_source, 'padded.rb', 1)

def rest = (File.write('expected', caller_locations(0).map { "#{_1.label} #{_1.path}:#{_1.lineno}\n" }.join); puts 'ready'; sleep)

class Parker
  define_method(:defined) { rest }

  def original = padded { instance_eval { Shop.deep_in { defined } } }
  alias other original
end

def Shop.deep_in(&block)
  'text' =~ /x/
  { key: 1 }.each_pair { -> { block.call }.call }
end

def park(_) = eval('Parker.new.other', binding, 'evaluated.rb', 7)

send(ARGV[0], Float(ARGV[1]))
