/* The built-in categories: names from glibc, jemalloc, tcmalloc, mimalloc, Linux, Go, CPython, V8 and HotSpot.
 * Kernel time takes the category of its nearest caller that has one, so a subsystem's entry points are enough. */
#include "report/category_set.h"

#include <string.h>

static const struct {
	const char *name;
	const char *patterns; /* separated by spaces; a ? stands for a space within one */
	const char *entries; /* the same, for functions that do nothing else, whatever they call */
} categories[] = {
	{ "Memory allocation",
	  "malloc calloc realloc reallocarray free cfree memalign aligned_alloc posix_memalign valloc sysmalloc "
	  "systrim "
	  "__libc_malloc* __libc_calloc __libc_realloc __libc_free _int_malloc _int_free* _int_realloc _int_memalign "
	  "malloc_consolidate unlink_chunk tcache_* operator?new* operator?delete* je_* _rjem_* tc_malloc tc_free "
	  "tc_new* tc_delete* tcmalloc::* mi_malloc* mi_free* _mi_* __rust_alloc* __rust_dealloc __rust_realloc "
	  "__rdl_alloc* runtime.mallocgc* runtime.newobject runtime.makeslice runtime.growslice runtime.nextFreeFast "
	  "runtime.(?mcache).* runtime.(?mcentral).* runtime.(?mheap).* _PyObject_Malloc _PyObject_Free "
	  "_PyObject_Realloc PyObject_Malloc PyObject_Free PyMem_* pymalloc_* mmap mmap64 munmap mremap brk sbrk "
	  "madvise __mmap __munmap __*64_sys_mmap __*64_sys_munmap __*64_sys_mremap __*64_sys_brk __*64_sys_madvise "
	  "kmalloc* __kmalloc* kfree kmem_cache_alloc* kmem_cache_free*" },
	{ "Locking",
	  "pthread_mutex_* __pthread_mutex_* ___pthread_mutex_* pthread_rwlock_* __pthread_rwlock_* pthread_spin_* "
	  "pthread_cond_* __pthread_cond_* ___pthread_cond_* __lll_* lll_* sem_wait sem_post sem_timedwait __new_sem_* "
	  "futex* __futex_* do_futex __*64_sys_futex _raw_spin_* _raw_read_* _raw_write_* *queued_spin_lock_slowpath "
	  "mutex_lock* mutex_unlock __mutex_* osq_lock rwsem_* down_read* down_write* up_read up_write std::mutex::* "
	  "std::sys::sync::* parking_lot* runtime.futex* runtime.lock* runtime.unlock* runtime.semacquire* "
	  "runtime.semrelease* sync.(?Mutex).* sync.(?RWMutex).* take_gil drop_gil PyThread_acquire_lock* "
	  "ObjectMonitor::*" },
	{ "Copying",
	  "memcpy memmove mempcpy memset bcopy bzero strcpy strncpy stpcpy __memcpy* __memmove* __mempcpy* __memset* "
	  "__strcpy* __strncpy* __stpcpy* memcpy_* memset_* copy_user_* _copy_to_* _copy_from_* copy_page* copyin "
	  "__arch_copy_* copyout rep_movs_alternative runtime.memmove runtime.memclr* runtime.typedmemmove "
	  "runtime.duffcopy "
	  "runtime.duffzero *_arraycopy" },
	{ "File I/O",
	  "read write pread pwrite pread64 pwrite64 readv writev open open64 openat openat64 close fsync fdatasync "
	  "lseek lseek64 stat stat64 fstat fstat64 lstat fstatat fstatat64 statx getdents64 readdir readdir64 fopen "
	  "fopen64 fclose fread fwrite fflush __libc_read __libc_write __libc_open* __libc_pread* __libc_pwrite* _IO_* "
	  "vfs_* ksys_read ksys_write do_sys_open* do_filp_open filp_close __fput iterate_dir __*64_sys_fsync "
	  "__*64_sys_fdatasync ext4_* xfs_* btrfs_* ovl_* nfs_* jbd2_* iomap_* generic_file_* blk_* submit_bio* "
	  "wb_workfn os.(?File).*" },
	{ "Network",
	  "send recv sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg connect accept accept4 socket getaddrinfo "
	  "__libc_send* __libc_recv* __libc_connect __libc_accept* __sys_send* __sys_recv* __sys_connect* "
	  "__sys_accept* __sys_socket* sock_* __sock_* tcp_* __tcp_* udp_* udpv6_* inet_* inet6_* ip_* __ip_* ip6_* "
	  "unix_stream_* unix_dgram_* net_rx_action net_tx_action netif_* __netif_* napi_* __napi_* __dev_queue_xmit "
	  "skb_* __skb_* nf_* nft_* net.(*" },
	{ "Scheduler",
	  "schedule __schedule schedule_* io_schedule* preempt_schedule* __cond_resched finish_task_switch* "
	  "context_switch __switch_to* switch_mm* try_to_wake_up wake_up_* __wake_up* ttwu_* pick_next_task* "
	  "enqueue_task* dequeue_task* update_curr update_load_avg load_balance sched_* do_sched_yield __sched_yield "
	  "runtime.schedule runtime.findRunnable runtime.findrunnable runtime.park_m runtime.gopark runtime.goready "
	  "runtime.stealWork runtime.runq* runtime.mcall runtime.casgstatus" },
	{ "Page faults",
	  "asm_exc_page_fault exc_page_fault page_fault do_page_fault __do_page_fault do_user_addr_fault "
	  "handle_mm_fault __handle_mm_fault handle_pte_fault do_anonymous_page do_fault do_wp_page do_swap_page "
	  "filemap_fault filemap_map_pages clear_page* el0_da el0_ia do_mem_abort" },
	{ "Garbage collection",
	  "?garbage?collection? (garbage?collector) <GC> GC_* runtime.gc* runtime.scanobject runtime.scanblock "
	  "runtime.scanstack "
	  "runtime.greyobject runtime.findObject runtime.markroot* runtime.bgsweep runtime.sweepone "
	  "runtime.wbBufFlush* "
	  "runtime.(?gcWork).* runtime.(?sweepLocked).* gc_collect* _PyGC_* visit_decref visit_reachable "
	  "deduce_unreachable move_unreachable subtract_refs v8::internal::Scavenge* v8::internal::*MarkCompact* "
	  "v8::internal::*Marking* v8::internal::Sweeper* v8::internal::Heap::*Garbage* G1[A-Z]*::* "
	  "PSPromotionManager::* "
	  "PSScavenge::* PSParallelCompact::* ZMark* Shenandoah* caml_major_collection* caml_oldify* gc_mark* "
	  "gc_sweep*",
	  "?garbage?collection? "
	  "GCTaskThread::run GangWorker::* WorkerThread::run ConcurrentGCThread::run ConcurrentMarkThread::run "
	  "ConcurrentG1RefineThread::run ConcurrentMarkSweepThread::run VM_G1*::doit VM_Parallel*::doit VM_Gen*::doit "
	  "VM_Serial*::doit VM_Z*::doit VM_CGC_Operation::doit ZBarrierSetRuntime::* "
	  "v8::internal::Heap::Collect*Garbage v8::internal::Scavenger*::Run v8::internal::ConcurrentMarking::* "
	  "v8::internal::IncrementalMarking*::* v8::internal::Sweeper::* v8::internal::*Evacuat*::Run "
	  "v8::internal::PointersUpdatingJob::Run v8::internal::ArrayBufferSweeper::*" },
	{ "Compiling", "CompileBroker::*",
	  "CompileBroker::* NMethodSweeper::* v8::internal::Compiler::* v8::internal::*CompilationJob::* "
	  "v8::internal::OptimizingCompile*::* v8::internal::maglev::* v8::internal::baseline::* "
	  "v8::internal::wasm::*Compil*" },
};

struct category_set *category_set_builtin(bool of_entries)
{
	struct category_set *set = category_set_create();

	for (size_t i = 0; i < ARRAY_LEN(categories); i++) {
		const char *listed = of_entries ? categories[i].entries : categories[i].patterns;
		AUTO_FREE char *patterns = listed ? mem_string(listed) : NULL;
		char *rest = patterns;

		do
			category_set_add(set, categories[i].name, strsep(&rest, " "));
		while (rest);
	}
	return set;
}
