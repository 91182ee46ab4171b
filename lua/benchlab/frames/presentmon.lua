return { log = function() end, with_gpu_busy = function() end }
