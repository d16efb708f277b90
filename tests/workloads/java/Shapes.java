import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleConsumer;

/** Usage: java Shapes JOB SECONDS. Each job says what its true profile is. */
public class Shapes {
	/** Enough for the JVM to compile the calls, which happens while it is recorded. */
	private static final int EMPTY_ROUNDS = 30000;
	private static final DoubleConsumer LAMBDA = seconds -> burn(seconds);
	private static volatile long sink;

	static native void burn(double seconds);

	static native void through(double seconds);

	static void callback(double seconds) {
		burn(seconds);
	}

	static void sixty(double seconds) {
		burn(seconds * 0.6);
	}

	static void thirty(double seconds) {
		LAMBDA.accept(seconds * 0.3);
	}

	static void ten(double seconds) {
		through(seconds * 0.1);
	}

	static void round(double seconds) {
		sixty(seconds);
		thirty(seconds);
		ten(seconds);
	}

	/** The time in burn is split 60:30:10. */
	static void split(double seconds) {
		for (int i = 0; i < EMPTY_ROUNDS; i++)
			round(0);
		System.out.println("ready");
		for (double left = seconds; left > 0; left -= 0.02)
			round(0.02);
	}

	static void rest(long nanoseconds) {
		LockSupport.parkNanos(nanoseconds);
	}

	static void settle(long nanoseconds, int[] unused, String also) {
		sink++;
		rest(nanoseconds);
	}

	static void descend(long nanoseconds, int depth) {
		if (depth > 0)
			descend(nanoseconds, depth - 1);
		else
			settle(nanoseconds, null, null);
	}

	/** Parks under compiled and inlined frames, as it has done before, so that nothing is deoptimised. */
	static void park(double seconds) {
		for (int i = 0; i < EMPTY_ROUNDS; i++)
			descend(i % 100 == 0 ? 1 : 0, 3);
		System.out.println("ready");
		descend((long) (seconds * 1e9), 3);
	}

	static boolean hasTime(double seconds) {
		return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < seconds * 1e9;
	}

	/** All the time is in an intrinsic. */
	static void copy(double seconds) {
		byte[] from = new byte[1 << 16];
		byte[] to = new byte[1 << 16];

		while (hasTime(seconds))
			for (int i = 0; i < 1000; i++)
				System.arraycopy(from, 0, to, 0, from.length);
	}

	/** Keeps the collector and its barriers busy. */
	static void allocate(double seconds) {
		Object[][] kept = new Object[50000][];

		while (hasTime(seconds)) {
			for (int i = 0; i < kept.length; i++) {
				Object[] other = kept[i * 7 % kept.length];

				kept[i] = new Object[] { new byte[64], other == null ? null : other[0] };
			}
		}
	}

	static void beforeYield(double seconds) {
		burn(seconds);
	}

	static void afterYield(double seconds, int depth) {
		if (depth > 0) {
			afterYield(seconds, depth - 1);
		} else {
			Thread.yield();
			burn(seconds);
		}
	}

	/** Half of the time has all of its frames on the carrier. The JVM brings back only a few of the other half's. */
	static void virtual(double seconds) throws Exception {
		Runnable job = () -> {
			beforeYield(seconds / 2);
			afterYield(seconds / 2, 200);
		};
		((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, job)).join();
	}

	public static void main(String[] arguments) {
		double seconds = Double.parseDouble(arguments[1]);

		System.loadLibrary("shapes");
		new Thread(() -> {
			try {
				switch (arguments[0]) {
				case "split":
					split(seconds);
					break;
				case "park":
					park(seconds);
					break;
				case "copy":
					copy(seconds);
					break;
				case "allocate":
					allocate(seconds);
					break;
				default:
					virtual(seconds);
				}
			} catch (Exception failure) {
				throw new IllegalStateException(failure);
			}
		}, arguments.length > 2 ? "worker with a long name: caf\u00e9 \ud83d\udd25" : "worker with a long name").start();
	}
}
